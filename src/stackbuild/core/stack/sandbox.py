"""Jinja's sandbox, which keeps templates from Python, with limits on their work and size."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextvars import ContextVar
from typing import Any, TypeVar

from jinja2 import StrictUndefined, Template, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from stackbuild.core.stack.textfiles import LARGEST

T = TypeVar("T")

MOST_STEPS = 100_000
_LONGEST_NUMBER_BITS = 4096
_PADDING_FILTERS = ("batch", "center", "indent", "round", "slice", "tojson")
_PADDING_METHODS = ("center", "expandtabs", "ljust", "rjust", "to_bytes", "zfill")

_steps: ContextVar[int] = ContextVar("steps")


class LimitError(Exception):
    """A template does too much work, or makes too large a value."""


def _require_size(size: int) -> None:
    if size > LARGEST:
        raise LimitError(f"the template makes a value of over {LARGEST >> 20} MB")


def _step() -> None:
    _steps.set(_steps.get() + 1)
    if _steps.get() > MOST_STEPS:
        raise LimitError(f"the template takes over {MOST_STEPS:,} steps")


def _sized(value: T) -> T:
    if isinstance(value, str | list | tuple):
        _require_size(len(value))
    return value


def _require_widths(*args: object, **kwargs: object) -> None:
    for width in (*args, *kwargs.values()):
        if isinstance(width, int):
            _require_size(abs(width))


# With a context, Jinja does not run the filter while it compiles.
@pass_context
def _counted(_: Context, items: Iterable[T]) -> Iterator[T]:
    for item in items:
        _step()
        yield item


def _with_small_widths(original: Any) -> Any:
    @functools.wraps(original)
    def checked(*args: object, **kwargs: object) -> object:
        after_value = 2 if hasattr(original, "jinja_pass_arg") else 1
        _require_widths(*args[after_value:], **kwargs)
        return original(*args, **kwargs)

    return checked


class _Environment(ImmutableSandboxedEnvironment):
    """Jinja's sandbox, with limits on products, powers and calls."""

    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length()
            bits = (bits - 1) * right if operator == "**" else bits + right.bit_length()
            if bits > _LONGEST_NUMBER_BITS:
                raise LimitError(f"the template makes a number of over {_LONGEST_NUMBER_BITS} bits")
        for items, times in ((left, right), (right, left)):
            if isinstance(items, Sized) and isinstance(times, int):
                _require_size(len(items) * times)
        return super().call_binop(context, operator, left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        _step()
        if getattr(function, "__name__", "") in _PADDING_METHODS:
            _require_widths(*args, **kwargs)
        return _sized(super().call(context, function, *map(_sized, args), **kwargs))


@functools.cache
def _environment() -> _Environment:
    environment = _Environment(
        undefined=StrictUndefined,
        comment_start_string="{##",
        comment_end_string="##}",
        keep_trailing_newline=True,
    )
    del environment.globals["lipsum"]
    filters = environment.filters
    filters |= {name: _with_small_widths(filters[name]) for name in _PADDING_FILTERS}
    filters |= {"_counted": _counted, "_sized": _sized}
    return environment


def _through(name: str, node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


@functools.cache
def _compile(text: str) -> tuple[Template, frozenset[str]]:
    """A template with the limits built in, and the variables that it mentions."""
    tree = _environment().parse(text)
    mentioned = frozenset(node.name for node in tree.find_all(nodes.Name))
    for loop in list(tree.find_all(nodes.For)):
        loop.iter = _through("_counted", loop.iter)
    for assignment in list(tree.find_all(nodes.Assign)):
        assignment.node = _through("_sized", assignment.node)
    tree.set_environment(_environment())
    return _environment().from_string(tree), mentioned


def render(text: str, values: Mapping[str, object]) -> str:
    """Render a template within the limits."""
    _steps.set(0)
    pieces, size = [], 0
    for piece in _compile(text)[0].generate(values):
        _require_size(size := size + len(piece))
        pieces.append(piece)
    result = "".join(pieces)
    if b"\0" in result.encode():
        raise ValueError("the template makes a null byte")
    return result


def names(text: str) -> frozenset[str]:
    """The variables that a template mentions."""
    return _compile(text)[1]
