"""Renders the Jinja2 templates in a manifest's values."""

import functools
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from stackbuild.errors import InputError
from stackbuild.stack.document import Key
from stackbuild.stack.schema import Locate

if TYPE_CHECKING:
    import jinja2

_PLACEHOLDER = re.compile(r"@babs:([\w.+-]+)@")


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


@functools.cache
def _environment() -> "jinja2.Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    return ImmutableSandboxedEnvironment(
        undefined=StrictUndefined,
        comment_start_string="{##",
        comment_end_string="##}",
        keep_trailing_newline=True,
    )


@functools.cache
def _compile(text: str) -> "jinja2.Template":
    return _environment().from_string(text)


def _is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{##" in text


def _is_simple(text: str) -> bool:
    return not _is_template(_SIMPLE.sub(" ", text)) and "{{{" not in text and "\r" not in text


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
    from jinja2 import nodes

    return frozenset(node.name for node in _environment().parse(text).find_all(nodes.Name))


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
    try:
        if (text := _substituted(data, values)) is None:
            text = _compile(data).render(values, omit=OMIT)
    except Exception as error:  # A template can raise whatever its filters and operators do.
        raise InputError(
            "template",
            f"{'.'.join(map(str, keys))}: {error}",
            place=locate(keys),
            hint=f"Templates here can read: {', '.join(values)}.",
        ) from error
    return OMIT if text.strip() == OMIT else text
