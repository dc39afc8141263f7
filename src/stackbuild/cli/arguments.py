"""Rewrites a command line into the one form that the parser knows.

Options may stand anywhere, and flags such as `-co` are short forms of commands, several to a line.
"""

import re
from collections.abc import Sequence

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
WITH_VALUE = frozenset(
    {
        "-C",
        "--stack",
        "--release",
        "--gpus",
        "--prefix",
        "-j",
        "--jobs",
        "--memory",
        "--use",
        "--var",
        "--cache",
        "--cluster",
    }
)
SWITCHES = frozenset(
    {
        "--keep-going",
        "--offline",
        "--json",
        "--push",
        "--allow-unsigned",
        "--no-deps",
        "--dependents",
        "-v",
        "--version",
    }
)


def normalise(words: Sequence[str]) -> list[str]:
    options: list[str] = []
    steps: list[str] = []
    rest: list[str] = []
    pending = list(words)
    while pending:
        word = pending.pop(0)
        if word == "--":
            rest += [word, *pending]
            break
        if flag := FLAGS.get(_LONG_FORMS.get(word, word)):
            steps += flag
        elif word in WITH_VALUE:
            if not pending:
                return [*options, word]
            options += [word, pending.pop(0)]
            while word == "--gpus" and pending and re.match(r"gfx\d", pending[0].lower()):
                options[-1] += f" {pending.pop(0)}"
        elif (
            word in SWITCHES or word.partition("=")[0] in WITH_VALUE or re.match(r"-j\d|-C.", word)
        ):
            options.append(word)
        else:
            rest.append(word)
    if not steps:
        return options + rest
    if {"-h", "--help"} & set(rest):
        return ["--help"]
    return [*options, STEPS_COMMAND, ",".join(steps), *rest]


def value_of(option: str, words: Sequence[str]) -> str:
    """The last value that an option has in `words`, before they are parsed; else empty."""
    attached = option + ("=" if option.startswith("--") else "")
    values = [
        following if word == option else word.removeprefix(attached)
        for word, following in zip(words, [*words[1:], ""], strict=False)
        if word == option or word.startswith(attached)
    ]
    return values[-1] if values else ""


def command_of(words: Sequence[str]) -> str:
    """The command in a normalised command line; empty if there is none."""
    for before, word in zip(["", *words], words, strict=False):
        if not word.startswith("-") and before not in WITH_VALUE:
            return word
    return ""
