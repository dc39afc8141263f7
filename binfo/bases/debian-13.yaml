description: Debian 13 with GCC 14 and Python 3.13
suite: trixie
python: "3.13"
# What every recipe may count on. Each adds its own `host` requirements.
packages: [g++, make, git, pkgconf, perl, patch, xz-utils, file, ccache, python3, python3-dev, python3-venv]
