"""The boundary to the machine: files, processes, git and hardware."""
