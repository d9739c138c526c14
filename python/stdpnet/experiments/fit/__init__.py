"""Varies settings until the outcomes of the runs fall in target ranges."""
