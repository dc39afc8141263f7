"""Finds what became of each patch of an old release, from the patches alone.

`matcher.match` is the entry. It pairs the patches that are equal. For the rest, `sampling` picks
lines, `tracing` follows them into the new patches at the values that `scoring` gives, and
`successors` turns that into a status. The thresholds stand at the top of each module.
"""
