"""Renders the Jinja2 templates in a manifest's values."""

import functools
import re
from collections.abc import Mapping
from typing import Any

from stackbuild.errors import InputError
from stackbuild.stack.document import Key
from stackbuild.stack.schema import Locate
from stackbuild.stack.textfiles import LIMITS_HINT

_PLACEHOLDER = re.compile(r"@babs:([\w.+-]+)@")
# Longer templates go to the sandbox, which limits the size of what they make.
_MOST_SIMPLE = 100
# A name, perhaps dotted, perhaps joined: nearly every template is made of these.
_SIMPLE = re.compile(
    r"""\{\{ *([a-z_]\w*)(?:\.([a-z]\w*))? *(?:\| *join\((['"])([^'"\\\r]*)\3\) *)?\}\}(?!\})""",
    re.ASCII,
)


def placeholder(name: str) -> str:
    """Stands for a place or the job count until the build starts, so that keys hold neither."""
    return f"@babs:{name}@"


OMIT = placeholder("omit")


def fill(text: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)


def _is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{##" in text


def _is_simple(text: str) -> bool:
    rest, count = _SIMPLE.subn(" ", text)
    return count <= _MOST_SIMPLE and not (_is_template(rest) or "{{{" in text or "\r" in text)


def _substituted(text: str, values: Mapping[str, object]) -> str | None:
    """What Jinja would make of a simple template, or None.

    Importing Jinja and compiling take longer than all else in a run with nothing to do.
    """

    def value_of(match: re.Match[str]) -> str:
        name, key, _, separator = match.groups()
        value = values[name]
        if key and isinstance(value, dict) and not hasattr(value, key):
            value, key = value[key], None
        if separator is not None and isinstance(value, list):
            value, separator = separator.join(value), None
        if key or separator is not None or not isinstance(value, str):
            raise KeyError(name)
        return value

    try:
        return _SIMPLE.sub(value_of, text) if _is_simple(text) else None
    except KeyError:
        return None


def reads(data: Any, name: str) -> bool:
    """Whether a template in `data` reads the variable `name`."""
    if isinstance(data, dict | list):
        return any(
            reads(item, name) for item in (data.values() if isinstance(data, dict) else data)
        )
    return isinstance(data, str) and name in data and _is_template(data) and name in _names(data)


@functools.cache
def _names(text: str) -> frozenset[str]:
    if _is_simple(text):
        return frozenset(match[1] for match in _SIMPLE.finditer(text))
    from stackbuild.stack import sandbox

    return sandbox.names(text)


def render(data: Any, values: Mapping[str, object], locate: Locate, *keys: Key) -> Any:
    """`data` with each template rendered, less the items that came out as `omit`."""
    if isinstance(data, dict):
        pairs = ((key, render(item, values, locate, *keys, key)) for key, item in data.items())
        return {key: item for key, item in pairs if item != OMIT}
    if isinstance(data, list):
        items = (render(item, values, locate, *keys, at) for at, item in enumerate(data))
        return [item for item in items if item != OMIT]
    if not isinstance(data, str) or not _is_template(data):
        return data
    if (text := _substituted(data, values)) is None:
        text = _in_sandbox(data, values, locate, keys)
    return OMIT if text.strip() == OMIT else text


def _in_sandbox(
    text: str, values: Mapping[str, object], locate: Locate, keys: tuple[Key, ...]
) -> str:
    from stackbuild.stack import sandbox

    try:
        return sandbox.render(text, {**values, "omit": OMIT})
    except Exception as error:  # A template can raise whatever its filters and operators do.
        too_large = isinstance(error, sandbox.LimitError)
        raise InputError(
            "too-large" if too_large else "template",
            f"{'.'.join(map(str, keys))}: {error}",
            place=locate(keys),
            hint=LIMITS_HINT if too_large else f"Templates here can read: {', '.join(values)}.",
        ) from error
