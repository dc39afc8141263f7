"""Builds one package, from its sources and dependencies to a stage."""
