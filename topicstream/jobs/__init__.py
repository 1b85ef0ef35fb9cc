"""Work that runs to an end: files in, files out."""
