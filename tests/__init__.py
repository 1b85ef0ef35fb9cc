"""A regular package, or the `tests` that spylls installs would shadow it."""
