"""From manifests to a graph of packages. Planning changes nothing."""
