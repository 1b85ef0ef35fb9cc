"""Tags go on to other systems: a Kafka topic, and a search index that holds the posts."""
