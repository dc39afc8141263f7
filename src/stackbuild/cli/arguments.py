"""Flags such as `-co`: short forms of commands, several to a line."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

STEPS_COMMAND = "steps"
FLAGS = {
    "-c": ("configure",),
    "-i": ("init",),
    "-f": ("fetch",),
    "-co": ("checkout",),
    "-ap": ("apply",),
    "-ca": ("checkout", "apply"),
    "-b": ("build",),
    "-rb": ("rebuild",),
    "-rs": ("reset",),
    "-rsb": ("reset", "build"),
    "--clean": ("clean",),
    "-up": ("update",),
}
_LONG_FORMS = {
    "--configure": "-c",
    "--init": "-i",
    "--fetch": "-f",
    "--checkout": "-co",
    "--apply_patches": "-ap",
    "--checkout_apply": "-ca",
    "--build": "-b",
    "--rebuild": "-rb",
    "--reset": "-rs",
    "--reset_build": "-rsb",
    "--update": "-up",
}


def normalise(words: Sequence[str]) -> list[str]:
    """Turn the flags among `words` into one hidden command that lists their steps."""
    end = words.index("--") if "--" in words else len(words)
    flags = [FLAGS.get(_LONG_FORMS.get(word, word), ()) for word in words[:end]]
    rest = [word for word, flag in zip(words, flags, strict=False) if not flag] + list(words[end:])
    if not (steps := [step for flag in flags for step in flag]):
        return rest
    if {"-h", "--help"} & set(rest):
        return [steps[0], "--help"] if len(steps) == 1 else ["--help"]
    return [STEPS_COMMAND, ",".join(steps), *rest]


def steps_of(words: list[str]) -> tuple[list[str], list[str]]:
    """The commands of a normalised line, and the words that follow them."""
    if words[:1] == [STEPS_COMMAND] and words[1:]:
        return words[1].split(","), words[2:]
    return words[:1], words[1:]


def run_in_order(
    steps: str, on_packages: Callable[[list[str]], None], others: Mapping[str, Callable[[], None]]
) -> None:
    """Steps on packages that follow each other are one call, so that they share a plan."""
    for is_other, group in groupby(steps.split(","), others.__contains__):
        if is_other:
            for name in group:
                others[name]()
        else:
            on_packages(list(group))
