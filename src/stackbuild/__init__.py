"""Builds AMD's GPU stack from source. The supported interface is the `babs` command."""

__version__ = "0.2.0"
