"""Known failures: what each looks like in a log, its cause and its cure."""

import re
from functools import cache
from pathlib import Path

from stackbuild.core.stack import schema
from stackbuild.core.stack.stack import joined_table

# The two that the machine's state can prove without a word in the log.
OUT_OF_MEMORY = "out-of-memory"
DISK_FULL = "disk-full"


class Signature(schema.Strict, frozen=True):
    """A known failure. With `anywhere`, it is also looked for at the log's end, past the error."""

    patterns: tuple[str, ...]
    cause: str
    cure: str
    anywhere: bool = False

    def __post_init__(self) -> None:
        for key in ("patterns", "cause", "cure"):
            schema.require(getattr(self, key), key, "must not be empty")
        for pattern in self.patterns:
            try:
                matches_all = re.search(pattern, "")
            except (re.error, OverflowError, RecursionError) as error:
                cause = f"{pattern!r} is not a regular expression: {error}"
                raise schema.Wrong("patterns", cause) from error
            schema.require(not matches_all, "patterns", f"{pattern!r} matches even an empty log")

    def is_in(self, text: str) -> bool:
        return any(re.search(pattern, text, re.MULTILINE) for pattern in self.patterns)


Signatures = dict[str, Signature]


@cache
def load(stack: Path) -> Signatures:
    """The signatures in the order in which they are tried: the stack's own, then the shipped."""
    return joined_table(stack, "binfo/signatures.yaml", Signatures)
