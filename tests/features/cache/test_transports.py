"""The same promises, kept by a folder, a web server and S3."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from features.cache import servers
from features.cache.members import KEY, OTHER_KEY, with_index
from stackbuild.features.cache import signing, storage


def on(*kinds):
    return pytest.mark.parametrize("place", kinds, indirect=True)


everywhere = on("folder", "http", "s3")


def pushed(place, key=KEY):
    writer = place.writer()
    result = writer.build()
    assert writer.cache.push(key, result)
    assert writer.warnings == []
    return result


def assert_one_warning(member, *words):
    (warning,) = member.warnings
    assert all(word in warning for word in words), warning
    assert not any(secret in warning for secret in ("dummy", "tester-name", "t0k3n")), warning


@everywhere
def test_an_entry_restores_in_another_store(place):
    result, reader = pushed(place), place.reader()
    assert reader.cache.peek(KEY) == result
    assert not reader.folder.exists()
    assert reader.cache.pull(KEY) == result == reader.has(KEY)
    assert reader.cache.pull(OTHER_KEY) is None
    assert reader.warnings == []


@everywhere
def test_two_writers_at_once_leave_one_whole_entry(place):
    writers = [place.writer(), place.writer()]
    results = [writer.build(seed, size=3_000_000) for seed, writer in enumerate(writers)]
    start, reader = threading.Barrier(2), place.reader()

    def push(writer, result):
        start.wait()
        return writer.cache.push(KEY, result)

    with ThreadPoolExecutor(2) as pool:
        pushes = [pool.submit(push, *pair) for pair in zip(writers, results, strict=True)]
        while not all(one.done() for one in pushes):
            assert reader.cache.pull(KEY) in (None, *results)
    assert all(one.result() for one in pushes)
    assert reader.cache.pull(KEY) == reader.has(KEY) in results
    assert place.names() == [f"{KEY}.tar.zst"]
    assert [one.warnings for one in (*writers, reader)] == [[], [], []]


@everywhere
def test_a_damaged_entry_is_one_warning_and_the_next_push_repairs_it(place):
    result, reader = pushed(place), place.reader()
    raw = bytearray(place.get(KEY))
    raw[len(raw) // 2] ^= 1
    place.put(KEY, bytes(raw))
    assert reader.cache.pull(KEY) is reader.cache.pull(KEY) is reader.has(KEY) is None
    assert_one_warning(reader, KEY)
    pushed(place)
    assert reader.cache.pull(KEY) == result


@on("folder", "s3")
def test_a_sound_entry_is_not_replaced(place):
    pushed(place)
    before, second = place.get(KEY), place.writer()
    assert second.cache.push(KEY, second.build(seed=1))
    assert place.get(KEY) == before


@everywhere
@pytest.mark.parametrize("fault", ["signature is wrong", "not a trusted key", "not signed"])
def test_only_a_trusted_signature_counts(place, member, tmp_path, fault):
    if fault == "signature is wrong":
        pushed(place)
        altered = with_index(
            place.get(KEY), lambda index: index["body"]["subject"]["result"].update(reason="x")
        )
        place.put(KEY, altered)
    else:
        signing.generate(other := tmp_path / "other.pem")
        options = {"allow_unsigned": True} if fault == "not signed" else {"signing_key": other}
        stranger = member(place.push_url, **options)
        assert stranger.cache.push(KEY, stranger.build())
    reader = place.reader()
    assert reader.cache.peek(KEY) is reader.cache.pull(KEY) is None
    assert not reader.folder.exists()
    assert_one_warning(reader, fault)
    lenient = member(place.url, allow_unsigned=True)
    assert (lenient.cache.pull(KEY) is None) == (fault == "signature is wrong")


@on("http", "s3")
def test_a_cut_download_restores_nothing_and_is_tried_once_more(place):
    result, reader = pushed(place), place.reader()
    place.relay.cut_after(200_000)
    assert reader.cache.pull(KEY) is reader.has(KEY) is None
    assert_one_warning(reader, "broke off")
    assert not list(reader.store.blobs.folder.glob(".*"))
    place.relay.cut_after(200_000, times=1)
    assert reader.cache.pull(KEY) == result
    assert place.relay.cuts == 0


@on("s3")
def test_a_cut_upload_leaves_no_entry(place):
    writer = place.writer()
    place.relay.cut_after(100_000)
    assert not writer.cache.push(KEY, writer.build())
    assert_one_warning(writer, "cannot push")
    assert place.names() == []


@on("http", "s3")
def test_a_server_that_never_answers_is_waited_for_once(place, monkeypatch):
    monkeypatch.setattr(storage, "STALL_SECONDS", 0.2)
    place.relay.silent, reader = True, place.reader()
    assert reader.cache.pull(KEY) is None
    tried = place.relay.connections
    assert reader.cache.pull(OTHER_KEY) is reader.cache.peek(KEY) is None
    assert place.relay.connections == tried > 0
    assert_one_warning(reader, "cannot read", "no answer in time")


@on("http", "s3")
@pytest.mark.parametrize("fault", ["wrong password", "server is down"])
def test_a_refusal_is_a_warning_without_credentials(place, fault):
    pushed(place)
    if fault == "wrong password":
        place.url = place.url.replace(servers.LOGIN, "tester-name:dummy-wrong")
    else:
        place.relay.close()
    reader = place.reader()
    assert reader.cache.pull(KEY) is reader.cache.pull(OTHER_KEY) is None
    assert_one_warning(reader, "cannot read")


@on("http")
def test_a_miss_that_is_reported_as_a_refusal_hides_no_other_entry(place):
    result, reader = pushed(place), place.reader()
    place.server.forbidden = OTHER_KEY
    assert reader.cache.pull(OTHER_KEY) is None
    assert reader.cache.pull(KEY) == result
    assert_one_warning(reader, "403")


@on("folder", "s3")
def test_a_mistyped_folder_or_bucket_is_named(place):
    place.url = place.url.replace("@builds/", "@biulds/") if place.kind == "s3" else f"{place.url}x"
    reader = place.reader()
    assert reader.cache.pull(KEY) is reader.cache.pull(OTHER_KEY) is None
    assert_one_warning(reader, "does not exist")


@on("http")
def test_http_passes_its_query_on_and_takes_no_push(place, member, key):
    writer = member(place.url, signing_key=key.file)
    assert writer.cache.peek(KEY) is None
    assert place.server.requests == [f"/v1/aa/{KEY}.tar.zst?token=t0k3n"]
    assert not writer.cache.push(KEY, writer.build())
    assert_one_warning(writer, "read only")
