"""Telling a real rise from noise."""
