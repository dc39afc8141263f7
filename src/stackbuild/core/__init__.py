"""From manifests to an SDK. It imports nothing from `features` or `cli`. Start at engine/run.py."""
