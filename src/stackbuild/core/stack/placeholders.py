"""Placeholders, which stand for paths and the job count until a build starts.

A rendered recipe holds them in place of the real values, so that its key is the same in every
workspace. A template may therefore insert a placeholder, but cannot compute with it.
"""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

MARK = "@babs:"
_PLACEHOLDER = re.compile(r"@babs:([\w.+-]+)@")


def placeholder(name: str) -> str:
    """The text that stands for the value `name`."""
    return f"{MARK}{name}@"


OMIT = placeholder("omit")
_JOBS = placeholder("jobs")


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replace the placeholders in `text` that `values` names."""
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)


def names_in(text: str) -> list[str]:
    """The names of the placeholders in `text`."""
    return _PLACEHOLDER.findall(text)


class ComputationError(Exception):
    """A template's result depends on the value that a placeholder stands for."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"`{name}` is not known until the build starts, so it cannot be computed with"
        )
        self.name = name


class _Opaque(str):
    """A placeholder as a template sees it: text that refuses arithmetic and comparisons."""

    __hash__ = str.__hash__

    def _refuse(self, *_: object) -> NoReturn:
        raise ComputationError(names_in(self)[0])

    __mul__ = __rmul__ = __sub__ = __rsub__ = __pow__ = __rpow__ = __neg__ = _refuse
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __float__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __contains__ = startswith = endswith = _refuse

    def _is_like(self, other: object) -> bool:
        """Whether `other` could be the real value: a number for the job count, else a path."""
        if str(self) == _JOBS:
            return isinstance(other, int | float) or str(other).isdecimal()
        return isinstance(other, str) and str(other).startswith("/")

    def __eq__(self, other: object) -> bool:
        return self._refuse() if self._is_like(other) else str(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __add__(self, other: str) -> str:
        is_sum = str(self) == _JOBS and (self._is_like(other) or str(other) == _JOBS)
        return self._refuse() if is_sum else str(self) + other

    def __radd__(self, other: object) -> str:
        return other + str(self) if isinstance(other, str) else self._refuse()


def _replaced(value: Any, replace: Callable[[str], str]) -> Any:
    """Apply `replace` to each placeholder in `value`, which may be a map."""
    if isinstance(value, dict):
        return {key: _replaced(item, replace) for key, item in value.items()}
    is_placeholder = isinstance(value, str) and value != OMIT and _PLACEHOLDER.fullmatch(value)
    return replace(value) if is_placeholder else value


def render_checked(
    render: Callable[[Mapping[str, object]], str], values: Mapping[str, object]
) -> str:
    """Call `render` with `values`, and refuse a result that is computed from a placeholder.

    No list of forbidden filters could be complete. So each placeholder in turn is given sample
    values, and the result must be the same as when the sample is filled in afterwards.
    """
    result = render(_replaced(dict(values), _Opaque))
    for name in names_in(str([value for value in values.values() if value != OMIT])):
        for sample in ("1", "98765") if name == "jobs" else ("/Q7q/Z9z",):
            filled = _replaced(dict(values), functools.partial(fill, values={name: sample}))
            try:
                agrees = render(filled) == fill(result, {name: sample})
            except Exception:  # It did not fail with the placeholder, so the value made it fail.
                agrees = False
            if not agrees:
                raise ComputationError(name)
    return result
