"""The tagger, and the followers of its journal."""
