from topicstream.cli import main

main()
