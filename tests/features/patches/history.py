"""Patch series made by real git."""

import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from stackbuild.core.sources.patchtext import PatchText
from stackbuild.features.patches.match.edits import Change
from stackbuild.features.patches.match.matcher import match

CLEAN = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
GIT = ["git", "-c", "core.fsync=none"]


@dataclass
class Commit:
    message: str
    files: dict  # path: text, bytes, None to delete, or (old text, new text) to replace
    date: int = 1_700_000_000
    executable: set = field(default_factory=set)


def write_series(folder, base, commits, options=()):
    """Commits on top of the files `base`, and writes the commits to `folder` as patches."""
    tree, stream = {}, b""
    for commit in [Commit("Base", base), *commits]:
        message = commit.message.encode()
        stream += b"commit refs/heads/main\ncommitter A <a@example.org> %d +0000\n" % commit.date
        stream += b"data %d\n%b\n" % (len(message), message)
        for path, content in commit.files.items():
            if content is None:
                stream += f"D {path}\n".encode()
                continue
            if isinstance(content, tuple):
                assert content[0] in tree[path]
                content = tree[path].replace(*content, 1)
            tree[path] = content
            data = content if isinstance(content, bytes) else content.encode()
            mode = b"755" if path in commit.executable else b"644"
            stream += b"M %b inline %b\ndata %d\n%b\n" % (mode, path.encode(), len(data), data)
    Path(folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as repository:
        for command, feed in (
            (["init", "-q", "--bare", "--template="], b""),
            (["fast-import", "--quiet"], stream),
            (["format-patch", "-q", *options, "-o", folder, f"main~{len(commits)}..main"], b""),
        ):
            subprocess.run([*GIT, *command], cwd=repository, input=feed, env=CLEAN, check=True)
    return sorted(Path(folder).glob("*.patch"))


def fates(old, new):
    """The fate of each patch under the folder `old`, by project and file name."""
    sides = [
        [
            Change(p.parent.name, p.name, PatchText(p.read_bytes()))
            for p in sorted(f.glob("*/*.patch"))
        ]
        for f in (old, new)
    ]
    return {change.label: fate for change, fate in match(*sides).items()}
