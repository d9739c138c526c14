"""Spike trains, and the outside formats that hold them."""
