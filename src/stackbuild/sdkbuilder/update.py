"""`-up`: pulls the checkout, and resets the recipes whose file or patches the pull changed."""

from contextlib import suppress
from pathlib import Path

from stackbuild.engine.update import fast_forward, switch
from stackbuild.errors import InputError
from stackbuild.sdkbuilder.checkout import Checkout
from stackbuild.sdkbuilder.recipe import Recipe
from stackbuild.sdkbuilder.stamps import Stamps
from stackbuild.system import records


def _marks(checkout: Checkout) -> dict[Recipe, str]:
    marks = {}
    for recipe in checkout.catalog.recipes:
        origin = checkout.catalog.origin(recipe)
        patches = [patch.effect(lambda _: True) for patch in checkout.sources.clone(origin).patches]
        marks[recipe] = records.digest((recipe.code, origin.rev, patches))
    return marks


def pull(before: Checkout, branch: str) -> tuple[list[str], Checkout, list[Recipe]]:
    """The new commits, the checkout as it is now, and the changed recipes that are in use."""
    old: dict[Path, str] = {}
    # The pull may be what repairs a broken recipe.
    with suppress(InputError):
        before.adopt()
        old = {recipe.path: mark for recipe, mark in _marks(before).items()}
    if branch:
        switch(before.root, branch)
    commits = fast_forward(before.root)
    after = Checkout(before.configuration, before.network, before.events, everything=True)
    changed = [
        recipe
        for recipe, mark in _marks(after).items()
        if old.get(recipe.path, mark) != mark
        and (Stamps(recipe).started() or after.sources.clone(after.catalog.origin(recipe)).exists())
    ]
    return commits, after, changed
