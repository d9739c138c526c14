"""Writes a run as a Brian2 script with its arrays. Brian2 itself is never imported."""
