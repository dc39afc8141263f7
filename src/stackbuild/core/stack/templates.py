"""Renders the Jinja2 templates in a manifest's values."""

import functools
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from stackbuild.core.stack import placeholders
from stackbuild.core.stack.document import Key
from stackbuild.core.stack.schema import Locate
from stackbuild.core.stack.textfiles import LIMITS_HINT
from stackbuild.errors import InputError

T = TypeVar("T")


class PackageFunction(Generic[T]):
    """A template's function of a package name, such as `has`.

    It answers from a table, which its `repr` shows, so that it can be part of a cache key.
    `resolve` gives the proper spelling of a name, and refuses one that is unknown.
    """

    def __init__(self, table: Mapping[str, T], default: T, resolve: Callable[[str], str]) -> None:
        self._table, self._default, self._resolve = table, default, resolve

    def __call__(self, name: str) -> T:
        return self._table.get(self._resolve(name), self._default)

    def __repr__(self) -> str:
        return repr((self._table, self._default))


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{##" in text


def as_template(condition: str) -> str:
    """A template that is empty unless the Jinja expression `condition` holds."""
    return f"{{% if {condition} %}}true{{% endif %}}"


def variables(text: str) -> frozenset[str]:
    """The variables that a template mentions."""
    from stackbuild.core.stack import sandbox

    try:
        return sandbox.names(text)
    except Exception:  # Rendering it reports the fault, with its place.
        return frozenset()


def render(text: str, values: Mapping[str, object], locate: Locate, *keys: Key) -> str:
    """Render one template, which stands at `keys`. Jinja is slow to import, so that waits."""
    from stackbuild.core.stack import sandbox

    try:
        mentioned = {name: values[name] for name in sorted(variables(text)) if name in values}
        run = functools.partial(sandbox.render, text)
        return placeholders.render_checked(run, {**mentioned, "omit": placeholders.OMIT})
    except Exception as error:  # A template can raise whatever its filters and operators do.
        code, hint = "template", f"Templates here can read: {', '.join(values)}."
        if isinstance(error, sandbox.LimitError):
            code, hint = "too-large", LIMITS_HINT
        elif isinstance(error, placeholders.ComputationError):
            example = "$((JOBS * 2))" if error.name == "jobs" else '$(dirname "$SRC_DIR")'
            hint = f"Insert it as it is, or compute in a shell line, as in {example}."
        cause = f"{'.'.join(map(str, keys))}: {error}"
        raise InputError(code, cause, place=locate(keys), hint=hint) from error
