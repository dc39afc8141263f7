"""Runs the real `babs`, and sends it a signal at a chosen moment. The program holds no hook for this.

Python's audit events show each file that is made, linked, renamed or deleted, and each command that
starts. They are counted by phase, so a moment is the same on a fast machine and on a loaded one.

    victim.py REPORT                                   count the moments of a whole run
    victim.py REPORT PHASE NUMBER DELAY SIGNAL WHOM    strike DELAY seconds after that moment
    victim.py REPORT PHASE NUMBER 0 fill WHAT          fill the disk there instead

REPORT gets the counts, or the phase that the signal really landed in.
"""

import json
import os
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

from stackbuild.cli.main import main

# The innermost of these on a thread's stack names its phase. Edits are at risk only in the few
# moments in which files are replaced, so those are a phase of their own.
PHASES = {
    "fetch": ("sources/origins.py",),
    "patch": ("sources/series.py", "sources/worktree.py"),
    "checkout": ("sources/snapshot.py:replace", "sources/worktree.py:_replace"),
    "build": ("builds/runner.py", "builds/folder.py", "builds/sysroot.py"),
    "store": ("store/ingest.py", "store/store.py"),
    "switch": ("engine/installation.py",),
}
CHANGES = {"os.link", "os.symlink", "os.rename", "os.remove", "os.chmod", "subprocess.Popen"}


def phase_of(frame):
    while frame:
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        for phase, names in reversed(PHASES.items()):
            if file.endswith(names) or f"{file}:{function}".endswith(names):
                return phase
        frame = frame.f_back
    return "between"


def descendants(pid):
    for listed in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, listed.read_text().split()):
                os.kill(child, signal.SIGSTOP)
                yield child
                yield from descendants(child)


def fill(what):
    """Use up the blocks or the inodes of the small file system that the workspace is on."""
    assert os.path.ismount("..")
    with suppress(OSError):
        for number in count():
            Path(f"../filler{number}").write_bytes(bytes(1 << 16 if what == "blocks" else 0))


def strike(thread):
    time.sleep(float(delay))
    os.write(report, json.dumps(phase_of(sys._current_frames().get(thread))).encode())
    if name == "fill":
        fill(whom)
        return
    # As when a container or a batch job is ended: the watchdog dies too.
    for pid in list(descendants(os.getpid())) if whom == "all" else ():
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
    # A terminal signals the whole group, git included.
    (os.killpg if whom == "group" else os.kill)(os.getpid(), signal.Signals[name])


def audit(event, args):
    if event not in CHANGES and not (event == "open" and args[2] & os.O_CREAT):
        return
    with counting:
        counts[phase := phase_of(sys._getframe())] += 1
        is_due = aim and (phase, str(counts[phase])) == (aimed, number)
        if not aim:
            os.pwrite(report, json.dumps(counts).encode(), 0)
    if is_due and float(delay):
        threading.Thread(target=strike, args=[threading.get_ident()], daemon=True).start()
    elif is_due:
        strike(threading.get_ident())


if __name__ == "__main__":
    report, aim = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), sys.argv[2:]
    aimed, number, delay, name, whom = aim or [""] * 5
    counts, counting = Counter(), threading.RLock()
    sys.argv[1:] = ["-b"]
    sys.addaudithook(audit)
    main()
