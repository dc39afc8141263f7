"""Generations of the SDK, assembled from the store."""
