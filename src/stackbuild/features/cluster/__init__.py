"""Builds on other machines, through Dask. Results travel through the shared cache."""
