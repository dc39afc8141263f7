"""What plugs into the core, or is built on top of it. It imports nothing from `cli`."""
