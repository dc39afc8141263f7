"""Lets `patches verify` and `patches save` work on the clones of a checkout."""

from pathlib import Path

from msgspec import structs

from stackbuild.errors import InputError, WorkError
from stackbuild.patches.bench import Bench
from stackbuild.patches.collection import Collection
from stackbuild.patches.save import Saved, Saver
from stackbuild.patches.verify import Finding, try_series
from stackbuild.plan import package
from stackbuild.sdkbuilder.checkout import Checkout
from stackbuild.sdkbuilder.clone import Clone
from stackbuild.sources.origins import Fetched, Origins, Refresh
from stackbuild.sources.remotes import Part
from stackbuild.sources.trees import Trees
from stackbuild.sources.worktree import State, WorkTree
from stackbuild.stack.manifest import Source
from stackbuild.system import files


class _CloneOrigins(Origins):
    """Takes the pin from the clone, which has the whole history, and downloads nothing."""

    def __init__(self, clone: Clone) -> None:
        self._own = clone
        self._folder = Path()

    def identity(self, pin: Source) -> str | None:
        return self._own.pin()

    def fetch(self, pin: Source, refresh: Refresh = "nothing") -> Fetched:
        commit = self._own.pin() or self._own.fetch()
        objects = str(self._own.worktree.repository().git_dir)
        return Fetched(commit, (Part("", pin.git, objects, commit),))


class _CloneTrees(Trees):
    """Without submodules: that tool applies patches in the top repository only."""

    def __init__(self, clone: Clone, checkout: Checkout) -> None:
        super().__init__(clone.path.parent, _CloneOrigins(clone), checkout.events)
        self._own = clone

    def worktree(self, tree: package.Tree) -> WorkTree:
        return self._own.worktree

    def state(self, tree: package.Tree) -> State | None:
        if not self._own.exists():
            return None
        state = self._own.state()
        return structs.replace(state, positions={"": state.positions[""]})


def _tree(clone: Clone) -> package.Tree:
    # The clone itself says what the pin is, also for revisions that a manifest may not hold.
    return package.Tree(
        Source(git=str(clone.path), rev="HEAD"), clone.origin.names, clone.origin.series
    )


def verify(checkout: Checkout) -> list[Finding]:
    """Without targets, also the patches that no recipe would apply."""
    catalog, findings = checkout.catalog, []
    origins = dict.fromkeys(map(catalog.origin, checkout.selection))
    for origin in (origin for origin in origins if origin.series):
        clone = checkout.sources.clone(origin)
        source = _CloneOrigins(clone)
        bench = Bench(files.fresh_folder(checkout.project.workspace.scratch / "verify"), source)
        try:
            if not clone.exists():
                clone.create(patched=False)
            pin = bench.pin(source.fetch(_tree(clone).pin))
        except WorkError as error:
            findings += [
                Finding(p.parent.name, p.name, "not-fetched", str(error)) for p in origin.series
            ]
        else:
            findings += try_series(_tree(clone), bench, pin)
    applied = {path for origin in origins for path in origin.series}
    if not checkout.targets:
        for (project, name), path in Collection(catalog.release, [catalog.patches]).files.items():
            if path not in applied:
                findings.append(Finding(project, name, "no-package", "no recipe applies it"))
    return list(dict.fromkeys(findings))


def save(checkout: Checkout, *, force: bool) -> tuple[list[Saved], list[str]]:
    """Save the commits of the target's clone. Also returns the edited files that were left out."""
    recipe = checkout.selection[0]
    origin = checkout.catalog.origin(recipe)
    if not origin.url:
        hint = "Only recipes that build from a repository have patches."
        raise InputError("patch-save", "has no repository", place=recipe.path, hint=hint)
    checkout.adopt()
    clone = checkout.sources.clone(origin)
    tree = _tree(clone)
    name = recipe.name if recipe.name in origin.names else origin.names[0]
    use = package.Checkout("", name, tree.pin, tree)
    saver = Saver(use, _CloneTrees(clone, checkout), checkout.project.workspace.scratch)
    saved = saver.save(checkout.catalog.patches, force=force)
    clone.record_submodules()
    checkout.sources.look_again()
    return saved, sorted(checkout.sources.edits(origin))
