"""Build outputs, kept by content."""
