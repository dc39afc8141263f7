"""Sizes and durations, as people write and read them."""

import re

from stackbuild.errors import warn_input

GIB = 1 << 30
_BYTES = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": GIB, "T": 1 << 40}
_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600}
_NUMBER = r"([0-9]{1,15}(?:\.[0-9]+)?)\s*"


def parse_size(text: str) -> int:
    match = re.fullmatch(_NUMBER + r"(?:([KMGT])(?:I?B)?|(B))?", text.strip().upper())
    if not match or (size := int(float(match[1]) * _BYTES[match[2] or ""])) >= 1 << 60:
        raise ValueError(f"{text!r} is not a size such as 500M or 4G")
    if not (match[2] or match[3]) and 0 < float(match[1]) < 1024:
        warn_input(f"the size {text!r} counts as bytes", hint=f"Write {match[1]}M or {match[1]}G.")
    return size


def parse_duration(text: str) -> float:
    match = re.fullmatch(_NUMBER + r"(s|m|min|h)", text.strip().lower())
    if not match:
        raise ValueError(f"{text!r} is not a duration such as 30s, 10m or 1.5h")
    return float(match[1]) * _SECONDS[match[2]]


def format_size(size: float) -> str:
    return f"{size / GIB:.1f} GB" if size >= GIB else f"{size / (1 << 20):.0f} MB"


def format_duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def summarise(names: list[str], limit: int = 3) -> str:
    """The first few of `names`, and how many more there are."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
