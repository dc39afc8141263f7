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


def reads(data: Any, name: str) -> bool:
    """Whether a template in `data` reads the variable `name`."""
    if isinstance(data, dict | list):
        return any(
            reads(item, name) for item in (data.values() if isinstance(data, dict) else data)
        )
    return isinstance(data, str) and name in data and _is_template(data) and name in _names(data)


@functools.cache
def _names(text: str) -> frozenset[str]:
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
        text = _compile(data).render(values, omit=OMIT)
    except Exception as error:  # A template can raise whatever its filters and operators do.
        raise InputError(
            "template",
            f"{'.'.join(map(str, keys))}: {error}",
            place=locate(keys),
            hint=f"Templates here can read: {', '.join(values)}.",
        ) from error
    return OMIT if text.strip() == OMIT else text
