"""Patch series: what they change, and the commits that they make on a pin."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct

from stackbuild.errors import WorkError
from stackbuild.sources.remotes import Part
from stackbuild.system import files, records
from stackbuild.system.git import SUBMODULE_MODE, GitError, Repository

_GIT_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_PLAIN_START = re.compile(rb"^(?=--- .*\n\+\+\+ )", re.MULTILINE)
_NAME = re.compile(
    rb'^(?:(?:---|\+\+\+) "?[^/\n]+/|(?:rename|copy) (?:from|to) "?)([^\t\r\n"]+)', re.MULTILINE
)
_SAME_NAME = re.compile(rb'diff --git "?a/(.+?)"? "?b/\1"?\r?\n')
_NOISE = re.compile(rb"^index \w+\.\.\w+.*\n|^-- \r?\n\d[^\n]*\s*\Z", re.MULTILINE)


class Section(Struct, frozen=True):
    """The part of a patch that changes one file. `paths` is empty when it cannot be told."""

    paths: tuple[str, ...]
    text: bytes


def _section(text: bytes) -> Section:
    header = text.partition(b"\n@@")[0]
    same = _SAME_NAME.match(header)
    names = [same[1]] if same else _NAME.findall(header)
    # Git writes unusual bytes in a name as octal escapes.
    plain = (re.sub(rb"\\([0-3][0-7]{2})", lambda m: bytes([int(m[1], 8)]), name) for name in names)
    return Section(tuple(map(os.fsdecode, plain)), text)


class Patch:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            raw = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        except OSError as error:
            hint = "Restore the file, or remove it from the series."
            raise WorkError("patch", str(error.strerror), place=path, hint=hint) from error
        # Git ends its own lines with LF, even for a CRLF file; an editor converted this patch.
        if re.search(rb"^(diff --git |\+\+\+ ).*\r\n", raw, re.MULTILINE) and not re.search(
            rb"[^\r]\n", raw
        ):
            raw = raw.replace(b"\r\n", b"\n")
        self.raw = raw
        start = _GIT_START if _GIT_START.search(raw) else _PLAIN_START
        self.header, *texts = start.split(raw)
        self.sections = [_section(text) for text in texts]

    def effect(self, covers: Callable[[str], bool]) -> str | None:
        """A hash of the changes to the covered paths, whatever the message; None without any."""
        texts = [
            _NOISE.sub(b"", section.text)
            for section in self.sections
            if not section.paths or any(map(covers, section.paths))
        ]
        if self.sections and not texts:
            return None
        return hashlib.sha256(b"".join(texts) or self.raw).hexdigest()

    def description(self, repository: Repository) -> tuple[bytes, dict[str, str]]:
        """The commit message, and the variables that give the commit the patch's author."""
        if not re.search(rb"^Subject:", self.header, re.MULTILINE):
            return os.fsencode(self.path.stem) + b"\n", {}
        body = files.sibling(repository.git_dir / "message")
        try:
            printed = repository.run("mailinfo", str(body), os.devnull, data=self.header)
            fields = dict(line.partition(": ")[::2] for line in printed.split("\n"))
            message = fields.get("Subject", "").encode() + b"\n\n" + body.read_bytes()
        finally:
            files.remove(body)
        roles = {"Author": "NAME", "Email": "EMAIL", "Date": "DATE"}
        author = {
            f"GIT_AUTHOR_{role}": fields[key] for key, role in roles.items() if fields.get(key)
        }
        return message.strip() + b"\n", author


def digest(patches: Sequence[Patch]) -> str:
    """Identifies a series as written; empty for none."""
    hashes = [hashlib.sha256(patch.raw).hexdigest() for patch in patches]
    return records.digest(hashes) if patches else ""


def owner(path: str, repositories: Sequence[str]) -> str:
    """The innermost of `repositories` that holds `path`."""
    return max((one for one in repositories if one != path and files.is_within(path, one)), key=len)


def apply(
    patches: Sequence[Patch], parts: Sequence[Part], repository: Callable[[Part], Repository]
) -> dict[str, str]:
    """The commit of each repository after the series. No work tree is touched.

    The same pin and patches always give the same commits. A patch to a submodule is a commit there,
    and one of the same name in each repository above, which records the submodule's new commit.
    """
    heads = {part.path: part.commit for part in parts}
    repositories = {part.path: repository(part) for part in parts}
    with ExitStack() as stack:
        indexes: dict[str, Mapping[str, str]] = {}

        def index(path: str) -> Mapping[str, str]:
            if path not in indexes:
                indexes[path] = stack.enter_context(repositories[path].temporary_index())
                repositories[path].run("read-tree", heads[path], env=indexes[path])
            return indexes[path]

        for patch in patches:
            try:
                _commit(patch, heads, repositories, index)
            except GitError as error:
                said = "; ".join(line.removeprefix("error: ") for line in error.cause.splitlines())
                hint = (
                    "Nothing of its series was applied. Correct the patch, or see docs/patches.md."
                )
                cause = f"does not apply: {said}"
                raise WorkError("patch", cause, place=patch.path, hint=hint) from error
    return heads


def _commit(
    patch: Patch,
    heads: dict[str, str],
    repositories: Mapping[str, Repository],
    index: Callable[[str], Mapping[str, str]],
) -> None:
    texts: dict[str, bytes] = {} if patch.sections else {"": patch.raw}
    for section in patch.sections:
        path = owner(section.paths[0], list(heads)) if section.paths else ""
        texts[path] = texts.get(path, b"") + section.text
    message, author = patch.description(repositories[""])
    while texts:
        text = texts.pop(path := max(texts, key=len))
        repository = repositories[path]
        if text:
            strip = f"-p{len(Path(path).parts) + 1}"
            repository.run(
                "apply", "--cached", "--whitespace=nowarn", strip, data=text, env=index(path)
            )
        tree = repository.run("write-tree", env=index(path))
        heads[path] = repository.commit(tree, [heads[path]], message, author)
        if path:
            above = owner(path, list(heads))
            link = f"{SUBMODULE_MODE},{heads[path]},{path[len(above) :].lstrip('/')}"
            repositories[above].run("update-index", "--cacheinfo", link, env=index(above))
            texts.setdefault(above, b"")
