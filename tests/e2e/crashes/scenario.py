"""A tiny stack with every kind of step, its upgrade under local edits, and what must hold after a fault."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from support.playground import COPY, commit, git, is_running, send, write

LINES = "".join(f"line {number}\n" for number in range(30))
# Each line of a recipe writes in two steps, so a target can be left half made.
MAKEFILE = """\
VPATH = $(SRC_DIR)
all: text.out inner.out
%.out: %.txt $(SYSROOT)/share/data/data.txt
\thead -c 20 $< > $@; cat $^ >> $@
inner.out: third/inner/inner.txt
\thead -c 20 $< > $@; cat $^ >> $@
"""
RUN = [
    'make -f "$SRC_DIR/Makefile"',
    *COPY,
    'cp *.out "$DESTDIR$PREFIX/share/$NAME"',
    'echo "$PREFIX" > "$DESTDIR$PREFIX/share/$NAME/where"',
    'ln -s text.out "$DESTDIR$PREFIX/share/$NAME/link"',
]


def changed(text, **lines):
    for word, number in lines.items():
        text = text.replace(f"line {number}\n", f"{word}\n")
    return text


class Trial:
    """`app` comes from git with a submodule and patches; it needs `data`, an archive over HTTP."""

    def __init__(self, ground, serve):
        self.ground = ground
        self._url = serve(
            lambda request: send(
                request, 200, (ground.root / f"archives{request.path}").read_bytes()
            )
        )
        (ground.root / "tmp").mkdir()
        ground.env["TMPDIR"] = str(ground.root / "tmp")
        ground.package("data", source=self._archive("one"), build={"mirror": True})
        ground.repository("inner", {"inner.txt": LINES})
        files = {"Makefile": MAKEFILE, "text.txt": LINES, "old.txt": "old", "unwanted.txt": "x"}
        ground.package("app", files, run=RUN, depends=["data"])
        git(ground.upstream("app"), "submodule", "add", "../inner", "third/inner")
        commit(ground.upstream("app"), {}, tag="v1")
        ground.patch("app", {"text.txt": changed(LINES, patched=10)})
        self._patch_inner(patched=10)

    def _archive(self, name):
        source = self.ground.archive(name, {"data.txt": name, "notes.txt": LINES})
        return source | {"archive": f"{self._url}/{name}.tar.gz"}

    def _patch_inner(self, **lines):
        files = {"inner.txt": changed(LINES, **lines)}
        self.ground.patch("app", files, number=2, repository="inner", inside="third/inner")

    def upgrade(self):
        """A new pin of each source, a new submodule, and a changed patch."""
        ground, app = self.ground, self.ground.upstream("app")
        ground.repository("later", {"later.txt": "later"})
        git(app, "submodule", "add", "../later", "third/later")
        files = {"text.txt": changed(LINES, upstream=20), "old.txt": None, "new.txt": LINES}
        commit(app, files, tag="v2")
        ground.change("app", source={"rev": "v2"})
        ground.change("data", source=self._archive("two"))
        self._patch_inner(repatched=20)

    def edit(self):
        sources = self.ground.work / "src_projects"
        for name in ("app/text.txt", "app/third/inner/inner.txt", "data/notes.txt"):
            write(sources, {name: changed((sources / name).read_text(), mine=2)})
        write(sources, {"app/mine.txt": "mine", "app/unwanted.txt": None})

    def clean_build(self, *, edited):
        """The SDK and the sources that a new workspace gets."""
        ground = self.ground
        work, ground.work = ground.work, ground.root / "clean"
        ground.work.mkdir()
        if edited:
            ground.babs("-i")
            self.edit()
        ground.babs("-b")
        found = self.sdk(), self.sources()
        shutil.rmtree(ground.work)
        ground.work = work
        return found

    def sdk(self):
        """None when there is none."""
        if not os.path.lexists(self.ground.sdk):
            return None
        root = self.ground.sdk.resolve()
        found = contents(root, {root: "SDK", self.ground.work: "WORK"})
        assert found.pop(".babs-generation.json")
        assert next(root.parent.glob("python*/bin/python")).exists()
        return found

    def sources(self):
        return contents(self.ground.work / "src_projects")

    def leftovers(self):
        patterns = ("*.tmp", "*.tmp.lock", ".new-*", "babs-jobs-*")
        roots = (self.ground.work, self.ground.root / "tmp")
        return [path for root in roots for pattern in patterns for path in root.rglob(pattern)]

    def processes(self):
        """All that `babs` started. Even a build's HOME lies in the playground."""
        found, home = [], os.fsencode(f"HOME={self.ground.root}/")
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                if home in Path(f"/proc/{pid}/environ").read_bytes() and is_running(pid):
                    found.append(pid)
        return found


def contents(root, places=None):
    found = {}
    for path in root.rglob("*"):
        if ".git" not in path.parts and (path.is_symlink() or path.is_file()):
            text = os.readlink(path) if path.is_symlink() else path.read_text()
            for place, name in (places or {}).items():
                text = text.replace(str(place), name)
            found[str(path.relative_to(root))] = text, path.lstat().st_mode
    return found


def copy(source, target):
    """With hard links and exact times."""
    subprocess.run(["cp", "-a", "-T", source, target], check=True)
