"""Finds the files of a repository that no longer match the hashes that git gave them."""

import hashlib
import zlib
from pathlib import Path

from stackbuild.core.system.git import GitError, Repository

_HASH_BYTES = 20
_CHUNK = 1 << 20


def _ends_in_its_hash(path: Path) -> bool:
    if not path.exists():
        return False
    digest, left = hashlib.sha1(usedforsecurity=False), path.stat().st_size - _HASH_BYTES
    with path.open("rb") as stream:
        while left > 0 and (chunk := stream.read(min(left, _CHUNK))):
            digest.update(chunk)
            left -= len(chunk)
        return stream.read() == digest.digest()


def _is_sound_index(repository: Repository, index: Path) -> bool:
    if not index.exists() or _ends_in_its_hash(index):
        return True
    try:
        repository.raw("ls-files", "-z")
    except GitError:
        return False
    # With `index.skipHash`, git writes zeros for the hash.
    return index.read_bytes().endswith(bytes(_HASH_BYTES))


def _has_its_name(path: Path) -> bool:
    try:
        content = zlib.decompress(path.read_bytes())
    except zlib.error:
        return False
    return hashlib.sha1(content, usedforsecurity=False).hexdigest() == path.parent.name + path.name


def damaged_files(repository: Repository) -> list[Path]:
    """The packs and other files of git that are damaged.

    Unlike `git fsck`, this unpacks no pack, and it names files rather than objects.
    """
    objects, index = repository.git_dir / "objects", repository.git_dir / "index"
    found = [path for path in objects.glob("??/[0-9a-f]*") if not _has_its_name(path)]
    for listing in objects.glob("pack/pack-*.idx"):
        pair = (listing, listing.with_suffix(".pack"))
        if not all(map(_ends_in_its_hash, pair)):
            found += filter(Path.exists, pair)
    return found if _is_sound_index(repository, index) else [*found, index]
