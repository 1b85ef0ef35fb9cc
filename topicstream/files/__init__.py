"""What commands on files share: their input, and their results on disk."""
