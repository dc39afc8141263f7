"""An unattended run of everything, compared with the one before."""
