"""Where the work happens: its folders, settings and lock."""
