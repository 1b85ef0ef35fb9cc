"""Bringing alerts to their subscribers."""
