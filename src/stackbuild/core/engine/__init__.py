"""Decides what to do for a plan, and does it."""
