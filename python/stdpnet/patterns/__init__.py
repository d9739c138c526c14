"""Repeating spatiotemporal firing patterns, in any spike trains."""
