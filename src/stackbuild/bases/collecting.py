"""Frees the bases that no workspace uses any more."""

from collections.abc import Collection

from stackbuild.bases import editions
from stackbuild.bases.editions import Claims, Edition
from stackbuild.system import leftovers


def _newest(known: list[Edition]) -> list[Edition]:
    return list({(one.record.name, one.record.definition): one for one in known}.values())


def collect(claims: Claims, in_sdks: Collection[str], *, everything: bool) -> list[str]:
    """Delete unused editions, and return their folders' names.

    `in_sdks` are the roots of this workspace's generations. The newest edition of each base is
    spared. With `everything` it is not, and this workspace gives up its own too.
    """
    ours = [edition for edition in editions.every() if claims.has(edition)]
    for edition in ours:
        if everything or not (edition in _newest(ours) or str(edition.current) in in_sdks):
            claims.remove(edition)
    deleted = []
    for name in editions.idle_names():
        named = [edition for edition in editions.every() if edition.record.name == name]
        for edition in named:
            if edition.is_claimed() or (edition == named[-1] and not everything):
                editions.drop_old_roots(edition)
            elif editions.delete(edition):
                deleted.append(edition.folder.name)
    leftovers.sweep(editions.cache_folder())
    return deleted
