"""The index of a live stream: immutable shards on disk, which one process builds and any number search."""
