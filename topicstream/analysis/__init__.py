"""Questions about a set of documents."""
