"""Builds in a rocm_sdk_builder checkout as it is, and turns one into a native stack."""
