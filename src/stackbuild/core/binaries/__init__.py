"""Finds the GPU code that files really hold, by parsing their containers."""
