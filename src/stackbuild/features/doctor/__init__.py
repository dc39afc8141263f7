"""Checks of the host, for `babs doctor` and before a build. They change nothing."""
