"""YAML files, read strictly: scalars are text, and every value remembers its line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from stackbuild.core.stack import textfiles
from stackbuild.errors import InputError

Key = str | int
Data = dict[str, Any]

_MOST_VALUES = 100_000
_MOST_TEXT = 4 * textfiles.LARGEST
_DEEPEST = 40
_NO_BREAK_SPACE = "\xa0"
_SLIPS = {
    _NO_BREAK_SPACE: "Replace the no-break space here, as copied from a web page, with a space.",
    "```": "Remove the ``` lines that Markdown puts around code.",
    "\t": "YAML does not allow tabs for indenting. Replace them with spaces.",
}


class _TooDeepError(Exception):
    """The file nests deeper than the limit at `line`."""

    def __init__(self, line: int) -> None:
        self.line = line


class _Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """A loader with a limit on depth.

    The C loader recurses until the stack overflows, but calls these two methods for each node.
    """

    _depth = 0

    def descend_resolver(self, parent: yaml.Node, _index: object) -> None:
        if self._depth > _DEEPEST:
            raise _TooDeepError(parent.start_mark.line + 1)
        self._depth += 1

    def ascend_resolver(self) -> None:
        self._depth -= 1


def _too_deep(place: str) -> InputError:
    cause = f"nests deeper than {_DEEPEST} levels"
    return InputError("too-large", cause, place=place, hint=textfiles.LIMITS_HINT)


def _syntax_error(error: yaml.YAMLError, path: Path, text: str) -> InputError:
    if isinstance(error, yaml.reader.ReaderError):
        line = textfiles.line_of(text, text.find(chr(error.character)))
        cause = f"holds the control character U+{error.character:04X}"
        return InputError("yaml", cause, place=f"{path}:{line}", hint="Remove it.")
    mark = getattr(error, "problem_mark", None)
    line, problem = mark.line + 1 if mark else 1, getattr(error, "problem", None) or str(error)
    if "nesting depth" in problem:
        return _too_deep(f"{path}:{line}")
    hint = 'Check the indentation, and put quotes around values that hold {{ or ": ".'
    if "another document" in problem:
        problem, hint = "a second document starts here", "Remove the `---`."
    # The parser often notices a slip one line later.
    near = "".join(text.split("\n")[max(line - 2, 0) : line])
    hint = next((advice for slip, advice in _SLIPS.items() if slip in near), hint)
    return InputError("yaml", f"is not valid YAML: {problem}", place=f"{path}:{line}", hint=hint)


class Document:
    """One YAML file that holds a map."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._values = self._text = 0
        text = textfiles.read(path)
        try:
            self._root: yaml.Node | None = yaml.compose(text, Loader=_Loader)
        except yaml.YAMLError as error:
            raise _syntax_error(error, path, text) from error
        except _TooDeepError as error:
            raise _too_deep(f"{path}:{error.line}") from None
        data = self._plain(self._root, 0) if self._root else None
        if not isinstance(data, dict | None):
            raise self.error([], "the file must hold `key: value` lines")
        self.data: Data = data or {}

    def _refuse(self, node: yaml.Node, code: str, cause: str, hint: str) -> InputError:
        return InputError(code, cause, place=f"{self.path}:{node.start_mark.line + 1}", hint=hint)

    def _plain(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if self._values > _MOST_VALUES or self._text > _MOST_TEXT or depth > _DEEPEST:
            cause = (
                f"holds over {_MOST_VALUES:,} values, {_MOST_TEXT >> 20} MB or {_DEEPEST} levels"
            )
            raise self._refuse(node, "too-large", cause, "Look for an alias that repeats itself.")
        if isinstance(node, yaml.ScalarNode):
            text = self._scalar(node)
            return None if not node.style and text in ("", "~", "null") else text
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, depth + 1) for item in node.value]
        plain: Data = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                hint = "Put quotes around a value that starts with {{."
                raise self._refuse(key, "yaml", "a key must be plain text", hint)
            if _NO_BREAK_SPACE in key.value:
                cause = f"the key {key.value!r} holds a no-break space"
                raise self._refuse(key, "yaml", cause, _SLIPS[_NO_BREAK_SPACE])
            if key.value in plain:
                cause = f"the key {key.value!r} appears twice"
                raise self._refuse(key, "duplicate-key", cause, "Remove or merge one of them.")
            plain[self._scalar(key)] = self._plain(value, depth + 1)
        return plain

    def _scalar(self, node: yaml.ScalarNode) -> str:
        text: str = node.value
        self._text += len(text)
        if "\0" in text:
            hint = "Use single quotes, in which a backslash is itself."
            raise self._refuse(node, "yaml", "no argument or path can hold a null byte", hint)
        return text

    def place(self, keys: Sequence[Key]) -> str:
        """`file:line` of the value at `keys`, or of the nearest one around it."""
        node, line = self._root, 0
        for key in keys:
            if isinstance(node, yaml.MappingNode):
                found = [pair for pair in node.value if pair[0].value == key]
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int):
                found = [(item, item) for item in node.value[key : key + 1]]
            else:
                found = []
            if not found:
                break
            line, node = found[0][0].start_mark.line, found[0][1]
        return f"{self.path}:{line + 1}"

    def error(self, keys: Sequence[Key], cause: str, hint: str = "") -> InputError:
        return InputError(
            "manifest", cause, place=self.place(keys), hint=hint or "See docs/manifests.md."
        )
