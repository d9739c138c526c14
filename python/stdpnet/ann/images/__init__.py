"""Labelled images: CIFAR-10 batches, IDX files, arrays and downloads."""
