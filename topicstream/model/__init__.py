"""Online LDA over an open vocabulary."""
