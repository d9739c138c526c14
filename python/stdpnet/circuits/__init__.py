"""What pruning leaves behind. Everything here takes arrays, and knows nothing of files."""
