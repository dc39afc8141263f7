"""What an entry may hold, and what a cache may be given."""

import random

import msgspec
import pytest

from features.cache.members import KEY, OTHER_KEY, packed, unpacked, with_index
from stackbuild.core.store.output import Output
from stackbuild.core.system import files, records
from stackbuild.errors import InputError


@pytest.fixture
def entry(place, member):
    """An unsigned entry, so that only the checks on its contents stand in the way."""
    writer = member(place.url)
    assert writer.cache.push(KEY, writer.build(size=2000))
    return place.get(KEY)


def refusal(place, member, raw):
    place.put(KEY, raw)
    reader = member(place.url)
    assert reader.cache.pull(KEY) is reader.has(KEY) is None
    (warning,) = reader.warnings
    return warning


def test_an_entry_is_bound_to_its_key(place):
    writer, reader = place.writer(), place.reader()
    writer.cache.push(OTHER_KEY, writer.build())
    place.put(KEY, place.get(OTHER_KEY))
    assert reader.cache.pull(KEY) is None
    assert "another key" in reader.warnings[0]


def test_no_cut_or_changed_byte_gives_another_result(place, member, entry):
    sound, rng = member(place.url).cache.pull(KEY), random.Random(1)
    for _ in range(100):
        at, raw = rng.randrange(len(entry)), bytearray(entry)
        raw[at:] = (
            b"" if rng.random() < 0.3 else bytes([raw[at] ^ 1 << rng.randrange(8)]) + raw[at + 1 :]
        )
        place.put(KEY, bytes(raw))
        reader = member(place.url)
        found = reader.cache.pull(KEY)
        assert found == reader.has(KEY) == (None if reader.warnings else sound)
        for path, _ in files.walk(reader.store.blobs.folder):
            assert files.sha256(reader.store.blobs.folder / path) == path[3:67]


def test_a_file_is_checked_against_the_signed_index(place):
    writer, reader = place.writer(), place.reader()
    writer.cache.push(KEY, writer.build())
    members = unpacked(place.get(KEY))
    place.put(KEY, packed(members))
    assert place.reader().cache.pull(KEY)
    name = max(members, key=lambda name: len(members[name]))
    place.put(KEY, packed(members | {name: members[name][::-1]}))
    assert reader.cache.pull(KEY) is None
    assert "wrong hash" in reader.warnings[0]


@pytest.mark.parametrize(
    ("part", "added", "word"),
    [
        ("files", {"../outside": ["folder", ""]}, "unsafe path"),
        ("files", {"/outside": ["folder", ""]}, "unsafe path"),
        ("files", {"lib//x": ["folder", ""]}, "unsafe path"),
        ("files", {"bin/.python.12-12.tmp": ["link", "../../outside"]}, "unsafe path"),
        ("files", {"out": ["link", ".."], "out/a/b": ["folder", ""]}, "below the file or link"),
        ("files", {"x": ["link", "a\0b"]}, "unsafe link"),
        ("files", {"x": ["file", "../../outside"]}, "unsafe file name"),
        ("files", {"x": ["file", "0" * 64]}, "other files than it needs"),
        ("exports", {"A B": ""}, "unsafe variable"),
        ("wheels", {"../outside.whl": "0" * 64}, "unsafe wheel name"),
        ("wheels", {"x.whl": "../outside"}, "unsafe file name"),
        ("blobs", {"../outside": 0}, "unsafe file name"),
    ],
)
def test_nothing_may_lead_outside(place, member, entry, part, added, word):
    def change(index):
        result, output = (index["body"]["subject"][name] for name in ("result", "output"))
        {**result, **output, **index["body"]}[part].update(added)
        result["output"] = records.digest(msgspec.convert(output, Output))

    assert word in refusal(place, member, with_index(entry, change))


def test_members_that_the_index_does_not_list_are_refused(place, member, entry, tmp_path):
    first, *rest = unpacked(entry).items()
    for members in ([first, ("../outside", b"x"), *rest], [first, *rest, ("../outside", b"x")]):
        assert refusal(place, member, packed(dict(members)))
    assert not list(tmp_path.rglob("outside"))


def test_a_newer_format_is_named(place, member, entry):
    assert "format 2" in refusal(place, member, with_index(entry, lambda one: one.update(format=2)))


def test_a_signer_replaces_an_unsigned_entry(place, member, key, entry):
    writer = member(place.url, signing_key=key.file, allow_unsigned=True)
    assert writer.cache.push(KEY, writer.build())
    assert place.reader().cache.peek(KEY)


def test_a_changed_file_of_the_store_is_not_pushed(place):
    writer = place.writer()
    result = writer.build()
    (path := writer.store.blobs.folder / writer.store.blobs.path(*result.wheels.values())).chmod(
        0o644
    )
    path.write_text("changed")
    assert not writer.cache.push(KEY, result)
    assert place.names() == []


@pytest.mark.parametrize(
    ("url", "options", "code"),
    [
        ("https://u:secret@127.0.0.1/x?secret", {}, "cache-trust"),
        ("s3://u:secret@bucket?endpoint=http://127.0.0.1", {}, "cache-trust"),
        ("ftp://u:secret@127.0.0.1/x", {}, "cache-url"),
        ("https://u:secret/x@127.0.0.1", {}, "cache-url"),
        ("https://u:1/secret@127.0.0.1", {}, "cache-url"),
        ("https://u:secret@[", {}, "cache-url"),
        ("https:/u:secret@127.0.0.1", {}, "cache-url"),
        ("s3://bucket?secret=secret", {}, "cache-url"),
        ("s3://bucket?endpoint=secret", {}, "cache-url"),
        ("http://u:secret@127.0.0.1", {"allow_unsigned": True, "will_push": True}, "cache-push"),
        ("cache", {"trusted": ["ed25519:" + "A" * 43 + "="], "will_push": True}, "cache-push"),
        ("cache", {"trusted": ["secret"]}, "key"),
        ("cache", {"signing_key": "secret"}, "key"),
        ("cache", {"signing_key": __file__}, "key"),
    ],
)
def test_bad_settings_are_refused_without_being_quoted(member, url, options, code):
    with pytest.raises(InputError) as caught:
        member(url, **options)
    assert caught.value.code == code
    assert "secret" not in f"{caught.value} {caught.value.hint}"
