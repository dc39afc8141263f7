"""The first real error, in the output of real tools."""

import random
import tracemalloc

import pytest

PROJECT = "cmake_minimum_required(VERSION 3.24)\nproject(p NONE)\n"
NOISE = "seq 1000 1040"
WARNS = 'int puts(const char *);\n#warning error: only a warning\nint f(void) { int unused; return puts("x: error: y"); }\n'
SOURCES = {
    "error.c": WARNS,
    "bad.c": "int g(void) { return first; }\n",
    "worse.c": "int h = second;\n",
}
UNDEFINED = {"a.c": "int absent(void);\nint main(void) { return absent(); }\n"}
CHAIN = """try:
    {}["the key"]
except KeyError:
    deep = lambda n: deep(n - 1) if n else int("the value")
    deep(40)
"""
TRY_COMPILE = """cmake_minimum_required(VERSION 3.24)
project(p C)
try_compile(works ${CMAKE_BINARY_DIR}/t ${CMAKE_SOURCE_DIR}/bad.c OUTPUT_VARIABLE said)
message("${said}")
message(WARNING "${said}")
foreach(n RANGE 20)
  message("filler ${n}")
  string(APPEND text "Paragraph ${n}.\\n")
endforeach()
message(FATAL_ERROR "${text}The last words.")
"""
NINJA = f"""rule cc
  command = cc -Wall -Werror=format -DMESSAGE='"a: error: b"' -fdiagnostics-color -c $in
rule say
  command = echo 'tool: error: tolerated'; {NOISE}
rule refuse
  command = {NOISE}; echo cannot read the table; false
rule inner
  command = ninja bad.o
build said: say
build error.o: cc error.c | said
build bad.o: cc bad.c | error.o
build refused: refuse said
build outer: inner
"""
MAKE = f"""all:
\t-cc -c worse.c
\tcc -Wall -Werror=format -c error.c
\t@{NOISE}
\tcc -fdiagnostics-color -c bad.c || ({NOISE}; false)
refused:
\t@{NOISE}; echo cannot read the table; false
"""
FILES = {**SOURCES, "build.ninja": NINJA, "Makefile": MAKE}
PYTHON_AROUND = (
    f"python -c \"import subprocess as s; s.check_call('%s || ({NOISE}; false)', shell=True)\""
)


@pytest.mark.parametrize(
    ("script", "files", "shown", "hidden"),
    [
        ("make", FILES, ["bad.c:1:22: error:", "return first"], ["second", "warning", "***"]),
        ("ninja -v bad.o", FILES, ["FAILED: ", "bad.c:1:22: error:"], ["tolerated", "stopped"]),
        ("ninja outer", FILES, ["bad.c:1:22: error:"], ["tolerated", "stopped"]),
        (
            PYTHON_AROUND % "ninja refused",
            FILES,
            ["cannot read the table"],
            ["tolerated", "Called"],
        ),
        (PYTHON_AROUND % "make refused", FILES, ["cannot read the table"], ["Called"]),
        (f"cc a.c || {NOISE}; false", UNDEFINED, ["undefined reference to `absent'"], ["1010"]),
        (f"cc a.c -lnowhere || {NOISE}; false", UNDEFINED, ["cannot find -lnowhere"], ["1010"]),
        (
            f"python a.py || {NOISE}; false",
            {"a.py": CHAIN},
            ["KeyError: 'the key'", "ValueError: invalid literal"],
            ["1020"],
        ),
        (
            f"python a.py || {NOISE}; false",
            {"a.py": "x = (\n"},
            ["line 1", "SyntaxError"],
            ["1010"],
        ),
        *(
            (
                f"cmake -B out {generator}",
                {**SOURCES, "CMakeLists.txt": TRY_COMPILE},
                ["CMake Error at", "Paragraph 10.", "The last words."],
                ["first", "incomplete"],
            )
            for generator in ("-G Ninja", "")
        ),
        (f"{NOISE}; no-such-program", {}, ["no-such-program: command not found"], ["1010"]),
    ],
)
def test_the_error_that_ended_the_command(failing, script, files, shown, hidden):
    excerpt = failing(script, files).excerpt
    assert all(words in excerpt for words in shown), excerpt
    assert not any(words in excerpt for words in [*hidden, "\x1b"]), excerpt


def test_lld_s_error_comes_with_its_references(failing, tool):
    excerpt = failing(
        f"cc -c a.c; {tool('ld.lld-19')} -e main a.o || {NOISE}; false", UNDEFINED
    ).excerpt
    assert "undefined symbol: absent" in excerpt and ">>> referenced by a.c" in excerpt


@pytest.mark.parametrize(
    "before",
    [
        b"\0" * 3_000_000,
        b"x" * 3_000_000 + b" ",
        b"\xff\xfe\x80\n",
        b"10%\r20%\r",
        b"a\r\n",
        b"\x1b]8;;u\x1b\\",
        b"." * ((1 << 20) - 12) + b"\n",
    ],
    ids=["NUL", "huge line", "not UTF-8", "progress bar", "CRLF", "link", "between blocks"],
)
def test_any_bytes_around_an_error(tmp_path, read, before):
    error = b"\x1b[1ma.c:1: \x1b[31merror: \x1b[0mthe cause \xff " + b"y " * 100_000
    (tmp_path / "log").write_bytes(before + error + b"\n" + b"later\n" * 50)
    excerpt = read().excerpt
    assert "a.c:1: error: the cause" in excerpt and len(excerpt) < 2000
    assert excerpt.replace("\n", "").isprintable()


def test_a_long_log_is_read_in_little_memory(tmp_path, read):
    with (tmp_path / "log").open("wb") as log:
        log.seek(100 << 20)
        log.write(b"\na.c:1: error: the cause\n")
        log.truncate(200 << 20)
    tracemalloc.start()
    try:
        assert "the cause" in read().excerpt
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_no_mixture_of_fragments_breaks_the_reader(tmp_path, read):
    fragments = [
        *(
            b"FAILED: a",
            b"[1/2] ",
            b"make: *** ",
            b"CMake Error",
            b"CMake Warning at ",
            b"cmTC_12345",
            b"-- ",
        ),
        *(
            b"Traceback (most recent call last):",
            b"During handling of the above",
            b"a: error: ",
            b"KeyError: ",
        ),
        *(
            b"ninja: build stopped",
            b"\n",
            b"\n",
            b"\n",
            b"\n  ",
            b"\r",
            b"\0",
            b"\xff",
            b"\x1b[",
            b"x" * 9000,
        ),
    ]
    for seed in range(400):
        rng = random.Random(seed)
        (tmp_path / "log").write_bytes(b"".join(rng.choices(fragments, k=rng.randrange(60))))
        excerpt = read().excerpt
        assert len(excerpt) < 50_000 and excerpt.replace("\n", "").isprintable(), seed
