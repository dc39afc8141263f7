"""Puts together the commands and flags of a rocm_sdk_builder checkout."""

from collections.abc import Sequence

import typer

from stackbuild.cli import (
    arguments,
    demo,
    importing,
    sdkbuilder_building,
    sdkbuilder_patches,
    sdkbuilder_planning,
)
from stackbuild.errors import InputError

app = typer.Typer()
for _module in (sdkbuilder_building, sdkbuilder_planning, importing, demo):
    app.add_typer(_module.app)
app.add_typer(sdkbuilder_patches.app, name="patches")

_RETIRED = {
    ("-cp", "--create_patches"): "`babs patches save NAME` writes commits back as patches.",
    ("-fs", "--fetch_submod"): "`babs -f` fetches submodules too.",
    ("-g", "--generate_repo_list"): "`babs list --json` gives each repository and revision.",
    ("-s", "--sync"): "`babs -f -ca` fetches, checks out and patches.",
}


def normalise(words: Sequence[str]) -> list[str]:
    """That tool's retired flags are refused, and `-c` comes first from any position."""
    for (short, long), hint in _RETIRED.items():
        if short in words or long in words:
            raise InputError("retired", f"{short} ({long}) is retired", hint=hint)
    return arguments.normalise(sorted(words, key=lambda word: word not in ("-c", "--configure")))
