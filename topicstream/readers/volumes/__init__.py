"""Books: HathiTrust's formats, worksets and plain text, and the passages that they travel as."""
