"""Keeps what happened in a build run, and shows it as one HTML page."""
