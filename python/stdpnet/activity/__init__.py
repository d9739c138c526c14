"""Measures of activity over time. Everything here takes arrays, and knows nothing of files."""
