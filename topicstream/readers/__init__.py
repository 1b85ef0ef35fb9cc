"""Files and records in, batches of documents out."""
