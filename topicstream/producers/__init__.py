"""Putting documents on the log."""
