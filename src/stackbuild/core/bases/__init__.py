"""Bases: root file systems in which builds run, whatever the host is."""
