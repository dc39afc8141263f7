"""One archive with what a maintainer needs to understand a failure."""
