"""Representational drift under continual learning, after Anthes, Thorat, König and Kietzmann."""
