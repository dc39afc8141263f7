"""Patch series: comparing those of two releases, and carrying them from one pin to the next."""
