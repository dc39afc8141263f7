"""Prints the seed of a Debian suite: the pinned packages from which a base can be started.

Usage: .venv/bin/python tools/base_seed.py trixie > binfo/bases/trixie.seed

It needs mmdebstrap and a Debian mirror. Apt checks each file against Debian's signed index.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote

from stackbuild.core.bases.making import mmdebstrap_command
from stackbuild.core.sources.debian import DebianArchive
from stackbuild.core.system import files

with tempfile.TemporaryDirectory() as folder:
    root, mirror = Path(folder, "root"), DebianArchive("", "").known_mirror()
    subprocess.run(mmdebstrap_command(root, mirror, sys.argv[1]), check=True, stdout=sys.stderr)
    print("# Written by tools/base_seed.py. Each line is a package, its version and its SHA-256.")
    for path in sorted(root.glob("var/cache/apt/archives/*.deb")):
        print(*unquote(path.name).split("_")[:2], files.sha256(path))
