"""The log, the journal, the archive and the embedded server."""
