"""Results that travel between workspaces, as signed archives."""
