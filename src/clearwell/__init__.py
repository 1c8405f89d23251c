"""Clearwell: answers about water from the table that you already have."""
