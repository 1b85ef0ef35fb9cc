"""A model and its documents from MALLET's state file."""
