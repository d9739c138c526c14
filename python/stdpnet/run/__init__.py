"""The front over the run file, the model and the analyses."""
