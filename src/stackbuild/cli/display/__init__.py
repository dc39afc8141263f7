"""Subscribers that show events to people."""
