"""Synaptic decay and retraining in a CNN, after doi:10.1038/s41598-025-89738-y."""
