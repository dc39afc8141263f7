"""The options that all commands share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stackbuild.cli.invocation import Invocation
from stackbuild.errors import InputError
from stackbuild.workspace.settings import pairs


class Option(NamedTuple):
    """One without a `metavar` takes no value."""

    key: str
    names: tuple[str, ...]
    metavar: str
    help: str


OPTIONS = (
    Option("root", ("-C",), "DIR", "The workspace."),
    Option("stack", ("--stack",), "DIR", "The folder with binfo/."),
    Option("release", ("--release",), "NAME", "The release."),
    Option("gpus", ("--gpus",), "LIST", "Such as gfx1030,gfx1100."),
    Option("prefix", ("--prefix",), "DIR", "Where the SDK goes."),
    Option("jobs", ("-j", "--jobs"), "N", "Jobs, in all."),
    Option("memory", ("--memory",), "SIZE", "Memory, in all."),
    Option("use", ("--use",), "NAME=DIR", "Take a package from the host."),
    Option("vars", ("--var",), "NAME=VALUE", "Set a variable of the release."),
    Option("base", ("--base",), "NAME|DIR", "The root to build in, or host."),
    Option("sandbox", ("--sandbox",), "", "Confine builds on the host."),
    Option("prebuilt", ("--prebuilt",), "NAMES", "Take these as binaries, or all."),
    Option("from_source", ("--from-source",), "NAMES", "Compile these, or all."),
    Option("keep_going", ("--keep-going",), "", "Go on after a failure."),
    Option("offline", ("--offline",), "", "Download nothing."),
    Option("cache", ("--cache",), "URL", "A shared cache to read."),
    Option("push", ("--push",), "", "Write to the shared cache too."),
    Option("allow_unsigned", ("--allow-unsigned",), "", "Trust the cache without a key."),
    Option("cluster", ("--cluster",), "ADDRESS", "A Dask scheduler, or local:N."),
    Option("no_deps", ("--no-deps",), "", "Build against what is installed."),
    Option("dependents", ("--dependents",), "", "Add the packages above."),
    Option("json", ("--json",), "", "Print one JSON document."),
    Option("version", ("-v", "--version"), "", "Print the version."),
)
_BY_NAME = {name: option for option in OPTIONS for name in option.names}
Values = dict[str, list[str]]


def extract(words: Sequence[str]) -> tuple[Values, list[str]]:
    """The values of the options, which may stand anywhere, and the other words."""
    values: Values = {option.key: [] for option in OPTIONS}
    rest: list[str] = []
    pending = list(words)
    while pending and pending[0] != "--":
        if rest == ["run"] and not pending[0].startswith("-"):
            # All that follows is the user's command, whose options are its own.
            return values, ["run", "--", *pending]
        word = pending.pop(0)
        name, attached, value = word.partition("=")
        if word[:2] in ("-j", "-C") and word[2:]:
            name, attached, value = word[:2], "=", word[2:]
        option = _BY_NAME.get(name)
        if option is None or (attached and not option.metavar):
            rest.append(word)
            continue
        if option.metavar and not attached:
            if not pending:
                hint = f"Write {name} {option.metavar}."
                raise InputError("usage", f"{name} needs a value", hint=hint)
            value = pending.pop(0)
        values[option.key].append(value if option.metavar else "true")
        while option.key == "gpus" and pending and _looks_like_gpu(pending[0]):
            values["gpus"].append(pending.pop(0))
    return values, rest + pending


def _looks_like_gpu(word: str) -> bool:
    return word[:3].lower() == "gfx" and word[3:4].isdigit()


def apply(values: Values, run: Invocation) -> None:
    last = {key: given[-1] if given else "" for key, given in values.items()}
    run.root = Path(last.pop("root"))
    run.json, run.no_deps = bool(last.pop("json")), bool(last.pop("no_deps"))
    run.dependents = bool(last.pop("dependents"))
    del last["version"]
    run.flags = {
        **last,
        "gpus": " ".join(values["gpus"]),
        "prebuilt": ",".join(values["prebuilt"]),
        "from_source": ",".join(values["from_source"]),
        "use": pairs(values["use"], "--use"),
        "vars": pairs(values["vars"], "--var"),
    }


def in_checkout(run: Invocation) -> bool:
    """Whether the workspace is a rocm_sdk_builder checkout, to be built in place."""
    names_stack = run.flags["stack"] or os.environ.get("BABS_STACK")
    return not names_stack and (run.root / "binfo/binfo_list.sh").exists()
