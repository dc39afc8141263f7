"""Workspaces' stores that share a cache, and ways to alter what is in it."""

import hashlib
import json
import random
import tarfile

import zstandard

from stackbuild.core.store.ingest import Ingester
from stackbuild.core.store.output import PREFIX, Output
from stackbuild.core.store.store import Result, Store
from stackbuild.core.system import files
from stackbuild.events import Events
from stackbuild.features.cache.shared import SharedCache
from support.playground import write

KEY, OTHER_KEY = "a" * 64, "b" * 64


class Member:
    def __init__(self, folder, url, *, trusted=(), signing_key="", allow_unsigned=False, **options):
        self.folder, self.store, self.warnings = folder, Store(folder / "store"), []
        events = Events()
        events.subscribe(lambda notice: self.warnings.append(notice.text))
        self.cache = SharedCache(
            str(url),
            self.store,
            events,
            trusted_keys=trusted,
            signing_key=str(signing_key),
            allow_unsigned=allow_unsigned,
            **options,
        )

    def build(self, seed=0, size=300_000):
        """A result with every kind of file. Its library does not compress."""
        stage = self.folder / f"stage{seed}"
        library = random.Random(seed).randbytes(size)
        write(stage, {"lib/libx.so.1": library, "bin/x": f"#!{PREFIX}/bin/sh\n", "ä/empty": ""})
        write(self.folder, {"wheel": f"wheel {seed}"})
        (stage / "bin/x").chmod(0o755)
        (stage / "lib/libx.so").symlink_to("libx.so.1")
        (stage / "var").mkdir()
        blobs, wheel = self.store.blobs, files.sha256(self.folder / "wheel")
        blobs.add(self.folder / "wheel", wheel, move=True)
        output = self.store.add_output(Output(Ingester(blobs, stage).entries(), {"X": PREFIX}))
        return Result(output, {"name": "x"}, wheels={"x-1.0+a-py3-none-any.whl": wheel}, clean=True)

    def has(self, key):
        """As a later run would see it."""
        return Store(self.folder / "store").lookup(key)


def unpacked(raw):
    """An archive's members, as any tar reads them."""
    stream = zstandard.ZstdDecompressor().stream_reader(raw)
    with tarfile.open(fileobj=stream, mode="r|") as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def packed(members):
    parts = []
    for name, data in members.items():
        header = tarfile.TarInfo(name)
        header.size = len(data)
        parts += [header.tobuf(), data, bytes(-len(data) % 512)]
    return zstandard.compress(b"".join(parts) + bytes(1024))


def with_index(raw, change):
    """The archive with its index changed, and the index's hash made to fit; not its signature."""
    members = unpacked(raw)
    index = json.loads(members["index.json"])
    change(index)
    compact = {"separators": (",", ":"), "ensure_ascii": False}
    index["sha256"] = hashlib.sha256(json.dumps(index["body"], **compact).encode()).hexdigest()
    return packed(members | {"index.json": json.dumps(index, **compact).encode()})
