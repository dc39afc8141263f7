"""YAML files, read strictly: scalars are text, and every value remembers its line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from stackbuild.errors import InputError
from stackbuild.system import files

Key = str | int
Data = dict[str, Any]

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MOST_VALUES = 100_000
_DEEPEST = 40


class Document:
    """One file that holds a map."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._values = 0
        try:
            self._root: yaml.Node | None = yaml.compose(files.read_text(path), Loader=_LOADER)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            raise InputError(
                "yaml",
                f"is not valid YAML: {getattr(error, 'problem', None) or error}",
                place=f"{path}:{mark.line + 1 if mark else 1}",
                hint='Check the indentation, and put quotes around values that hold {{ or ": ".',
            ) from error
        data = self._plain(self._root, 0) if self._root else None
        if not isinstance(data, dict | None):
            raise self.error([], "the file must hold `key: value` lines")
        self.data: Data = data or {}

    def _refuse(self, node: yaml.Node, code: str, cause: str, hint: str) -> InputError:
        return InputError(code, cause, place=f"{self.path}:{node.start_mark.line + 1}", hint=hint)

    def _plain(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if self._values > _MOST_VALUES or depth > _DEEPEST:
            cause = f"holds over {_MOST_VALUES} values or {_DEEPEST} levels"
            raise self._refuse(node, "too-large", cause, "Look for an alias that repeats itself.")
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in ("", "~", "null") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, depth + 1) for item in node.value]
        plain: Data = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                hint = "Put quotes around a value that starts with {{."
                raise self._refuse(key, "yaml", "a key must be plain text", hint)
            if key.value in plain:
                cause = f"the key {key.value!r} appears twice"
                raise self._refuse(key, "duplicate-key", cause, "Remove or merge one of them.")
            plain[key.value] = self._plain(value, depth + 1)
        return plain

    def _follow(self, keys: Sequence[Key]) -> tuple[int, int]:
        """How many of `keys` lead somewhere, and the line where they end."""
        node, line = self._root, 0
        for depth, key in enumerate(keys):
            if isinstance(node, yaml.MappingNode):
                found = [pair for pair in node.value if pair[0].value == key]
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int):
                found = [(item, item) for item in node.value[key : key + 1]]
            else:
                found = []
            if not found:
                return depth, line + 1
            line, node = found[0][0].start_mark.line, found[0][1]
        return len(keys), line + 1

    def place(self, keys: Sequence[Key], overrides: Sequence[str] = ()) -> str:
        """`file:line` of a value, which one of the `releases` named in `overrides` may have set."""
        candidates = []
        for release in overrides:
            depth, line = self._follow(["releases", release, *keys])
            candidates.append((depth - 2, line))
        candidates.append(self._follow(keys))
        return f"{self.path}:{max(candidates, key=lambda candidate: candidate[0])[1]}"

    def error(self, keys: Sequence[Key], cause: str, hint: str = "") -> InputError:
        return InputError(
            "manifest", cause, place=self.place(keys), hint=hint or "See docs/manifests.md."
        )
