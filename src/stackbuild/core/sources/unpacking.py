"""Unpacks an archive into a folder, a block at a time, for binaries that are too large for git."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from stackbuild.core.sources import archives
from stackbuild.core.system import files


def unpack(archive: Path, root: Path, place: Callable[[str], str] = str) -> None:
    """Unpack an archive below `root`.

    `place` gives each member's path below `root`, or nothing for one that is left out.

    A file that is there already is replaced, never written to, since it may have other names.
    """
    inside = os.path.realpath(root)

    def located(name: str) -> Path | None:
        if not (path := place(archives.clean_name(name))):
            return None
        if not files.is_within(os.path.realpath((root / path).parent), inside):
            raise ValueError(f"its member {name!r} leads out of the folder")
        return root / path

    total = 0
    with archives.reporting_damage(archive):
        for count, member in enumerate(archives.archive_members(archive), 1):
            total += member.size
            archives.check_limits(count, total)
            if not (member.content or member.linked_to) or not (target := located(member.path)):
                continue
            if target.is_dir() and not target.is_symlink():
                raise ValueError(f"its member {member.path!r} would replace a folder")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            if not member.content:
                if not ((linked_to := located(member.linked_to)) and os.path.lexists(linked_to)):
                    raise ValueError(f"its member {member.path!r} links to no earlier member")
                shutil.copy(linked_to, target, follow_symlinks=False)
            elif member.mode == archives.LINK:
                target.symlink_to(os.fsdecode(member.content.read(member.size)))
            else:
                with target.open("wb") as stream:
                    archives.copy_exactly(member.content, member.size, stream)
                target.chmod(int(member.mode, 8) & 0o777)
