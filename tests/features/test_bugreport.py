import fcntl
import json
import tarfile

import pytest

from stackbuild.features.bugreport.redaction import Redactor
from support.playground import commit, git, write

PROJECT = (
    'cmake_minimum_required(VERSION 3.24)\nproject(p NONE)\nmessage(FATAL_ERROR "the cause")\n'
)


@pytest.fixture
def hide(monkeypatch):
    """Pytest puts a test's parameters into a variable, from which they would be learnt."""
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    return Redactor().text


def report(ground, *args, **options):
    document = ground.json("bug-report", *args, **options)
    with tarfile.open(document["file"]) as archive:
        assert {one.uname for one in archive} == {""}
        members = {
            one.name.partition("/")[2]: archive.extractfile(one).read().decode() for one in archive
        }
    assert members.keys() == document["files"].keys()
    return members


def test_a_report_holds_the_failure_and_no_edit(ground):
    ground.package("good")
    ground.package(
        "bad",
        {"CMakeLists.txt": PROJECT},
        depends=["good"],
        build={"system": "cmake", "options": {"FOR": "{{ gpus | join(';') }}"}},
    )
    ground.babs("-i", "--gpus", "gfx1100")
    git(ground.stack, "init", "--quiet")
    head = commit(ground.stack, {})
    write(ground.source("bad"), {"mine.c": "unpublished work"})
    ground.babs("-b", code=1)
    with open(ground.work / "builddir/bad/build.log", "ab") as log:
        log.write(b"a line of \xff\0 noise\n" * 200_000 + b"the last line")
    with open(ground.work / ".babs/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        members = report(ground)
    assert "problems.json" not in members and not any(name.startswith("good/") for name in members)
    log = members["bad/build.log"]
    assert "the cause" in log and log.endswith("the last line\n") and len(log) < 1_200_000
    assert "bad/build/CMakeFiles/CMakeConfigureLog.yaml" in members
    documents = {name: json.loads(text) for name, text in members.items() if name.endswith(".json")}
    assert documents["bad/recipe.json"]["build"]["options"] == {"FOR": "gfx1100"}
    assert documents["plan.json"]["packages"]["bad"]["edits"] == ["mine.c"]
    assert documents["last-run.json"]["packages"]["bad"]["phase"] == "configure"
    assert documents["host.json"]["versions"]["cmake"] and documents["doctor.json"]
    assert documents["stack.json"]["commit"] == head
    assert "unpublished" not in "".join(members.values())
    assert "good/build.log" in report(ground, "GOOD", "--output", "r.tgz")


def test_secrets_stay_at_home(ground):
    key = ground.root / "home/signing.pem"
    ground.babs("keygen", key)
    settings = {
        "cache": "https://me:planted%2F1@127.0.0.1:1/cache?sig=planted-2",
        "signing_key": str(key),
        "vars": {"api_token": "planted-3"},
    }
    run = [
        "echo {{ release.api_token }} $DB_PASSWORD planted/1 planted-2 planted-5 planted-6",
        f"cat {key}; echo {ground.root}/home/file by jane-doe",
        "echo 'x: error: the cause'; false",
    ]
    ground.package("a", run=run, build={"env": {"DB_PASSWORD": "planted-4"}})
    ground.release("r1", packages=["a"], vars={"api_token": ""})
    ground.babs("-b", "--var", "api_token=planted-3", code=1)
    write(ground.work, {"babs.yaml": json.dumps(settings)})
    (ground.work / "builddir/a/link.log").symlink_to(key)
    env = {
        "HF_TOKEN": "planted-5",
        "https_proxy": "http://me:planted-6@127.0.0.1:1",
        "USER": "jane-doe",
    }
    secrets = ["planted", "jane-doe", f"{ground.root}/home", key.read_text().splitlines()[1]]
    for broken in (
        {},
        {"binfo/core/a.yaml": (ground.stack / "binfo/core/a.yaml").read_text() + "]["},
    ):
        write(ground.stack, broken)
        members = report(ground, env=env)
        assert "the cause" in members["a/build.log"] and "a/link.log" not in members
        leaks = [
            (name, line)
            for name, text in members.items()
            for line in text.splitlines()
            if any(one in line for one in secrets)
        ]
        assert not leaks


@pytest.mark.parametrize(
    "line",
    [
        "git clone https://oauth2:SECRET@host/repo",
        "git clone https://SECRET@host/repo",
        "fetching https://me:SECRET/x@host/file",
        "GET https://host/file?a=1&X-Amz-Signature=SECRET",
        "> Authorization: Basic SECRET",
        'curl -H "authorization: token SECRET" -H "PRIVATE-TOKEN: SECRET" -u me:SECRET',
        "  Authorization: Bearer\n  SECRET-wrapped-by-cmake",
        "cmake -DGITHUB_TOKEN:STRING=SECRET",
        "export AWS_SECRET_ACCESS_KEY='a SECRET'",
        '{"password":"SECRET", "api_key": "SECRET"}',
        "upload --password SECRET --api-key=SECRET",
        "using ghp_SECRET0123456789012345678901234567",
        "-----BEGIN OPENSSH PRIVATE KEY-----\nSECRET",
    ],
)
def test_a_secret_is_known_by_its_shape(hide, line):
    assert "SECRET" not in hide(line).replace("AWS_SECRET", "")


@pytest.mark.parametrize(
    "line",
    [
        "Token.cpp:12:3: error: expected ';' before '}' token",
        "error: no member named 'x' in 'clang::Token::Kind'",
        "if (token == other) TOKENIZERS_PARALLELISM=false",
        "https://host:8080/a/b@v1",
    ],
)
def test_an_error_stays_readable(hide, line):
    assert hide(line) == line


@pytest.mark.parametrize("broken", ["stack/binfo/core/b.yaml", "work/babs.yaml"])
def test_a_broken_workspace_is_reported(ground, broken):
    ground.package("a", run=["echo 'x: error: the cause'; false"])
    ground.package("b")
    ground.babs("-b", "a", code=1)
    write(ground.root, {broken: "a: ["})
    members = report(ground)
    assert "the cause" in members["a/build.log"] and broken in members["problems.json"]


def test_wrong_names_and_outputs_are_refused(ground):
    ground.package("a")
    assert ground.error("bug-report", "../home")["code"] == "unknown-package"
    assert ground.error("bug-report", "--output", ground.root)["code"] == "output"
    assert not list(ground.work.iterdir())
