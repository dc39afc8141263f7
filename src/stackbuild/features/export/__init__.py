"""An SDK as one file: writing it, describing it, and installing it elsewhere."""
