"""Carries series to the pins of a new release by three-way merge. `porting` is the entry."""
