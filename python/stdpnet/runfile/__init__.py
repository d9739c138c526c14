"""The run file: its layout, and writing it so that no crash can damage it."""
