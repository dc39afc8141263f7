"""A patch with every kind of change, and damaged copies of it."""

from features.patches.history import Commit, write_series

SUBJECT = "Größere Puffer: " + "a subject that is long enough for git to fold it " * 3 + "twice"
INNER = "From: B\n---\ndiff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n-- \n2.1\n"


def every_kind_of_change(folder):
    base = {
        "dos.txt": "one\r\ntwo\r\n",
        "old name.c": "".join(f"line {n}\n" for n in range(20)),
        "gone.txt": "bye\n",
        "run.sh": "true\n",
        "notes.sql": "-- a comment\nselect 1",
    }
    changes = {
        "dos.txt": "one\r\nthree\r\n",
        "old name.c": None,
        "süd/new name.c": base["old name.c"],
        "gone.txt": None,
        "run.sh": "true\n",
        "notes.sql": "++ a comment\nselect 2",
        "logo.bin": bytes(range(256)),
        "empty": "",
        "inner.patch": INNER,
    }
    message = f"{SUBJECT}\n\nThe body quotes a diff:\n--- a/q\n+++ b/q\n@@ -1 +1 @@\n-q\n+r\n"
    commit = Commit(message, changes, executable={"run.sh"})
    [file] = write_series(folder, base, [commit])
    return file.read_bytes()


def damaged(data, pick, most=11):
    if pick.random() < 0.05:
        return pick.randbytes(pick.randrange(300))
    lines = data.split(b"\n")
    for _ in range(pick.randint(1, most)):
        at, other = pick.randrange(len(lines)), pick.choice(lines)
        lines[at : at + 1] = pick.choice(
            [
                [lines[at], other],
                [b""],
                [lines[at][: pick.randrange(20)]],
                [lines[at][:8] + pick.randbytes(pick.randrange(30))],
                [b"@@ -1,999999999999 +1,0 @@"],
                [b"@@ -0,0 +0,0 @@"],
                [b"Subject: =?nonsense?b?\xff?= =?utf-8?b?x?= =?utf-8?q?=ff?="],
                [b"Subject: =?utf-7?q?+2AA-?="],
                [b"From: a\0b <\0@\xff>"],
                [b"Date: " + pick.randbytes(9)],
                [b"rename to " + pick.choice([b"", b"/", b"sub/", b"\0", b'""', b"sub/../x"])],
                [b"--- a/sub/" + pick.randbytes(3), b"+++ b/\0"],
                [lines[at] + b"\r"],
                [b'+++ "b/\\999\\'],
            ]
        )
    return b"\n".join(lines[: pick.choice([None, pick.randrange(len(lines))])])
