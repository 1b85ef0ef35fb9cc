"""Wires the roles together and supervises them."""
