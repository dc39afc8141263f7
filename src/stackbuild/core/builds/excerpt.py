"""Finds the error that ended a command, among warnings, tolerated errors and their echoes."""

import re
from collections import deque
from itertools import islice, takewhile

from stackbuild.core.builds.log import Line, Log

# Only lines with a cue are looked at, which is what makes a long log quick to read.
_CUES = [
    re.compile(cue)
    for cue in (
        rb"rror(?:[:\x1b\[]| at | in )",
        rb"RROR[:\x1b]",
        rb"FAILED: ",
        rb": \*\*\* ",
        rb"Traceback \(most",
        rb"Warning (?:at|in|\(dev)|Warning:\n",
        rb"undefined reference",
    )
]
_ERROR = re.compile(
    r"""
    (?:[^"'\u2018`]*?:\ | \S+:\d+:\ | \ *)
    (?i:(?:fatal\ |internal\ compiler\ |llvm\ )?error)(?:\[\w+\])?:(?:\ |$)
    | [\w.]+Error:\  | .*:\ (?:more\ )?undefined\ references?\ to\ [`'\u2018]
    """,
    re.VERBOSE,
)
# Quoted source, a traced command, a status line, and a warning that talks of errors.
_NO_ERROR = re.compile(
    r" *\d* \| |\++ |-- |checking |\[[\d/ %]+\] |(?:(?!rror).)*?(?i:\b(?:warning|note|remark)): "
)
_CMAKE = re.compile(r"CMake (Error|(?:Deprecation )?Warning)\b")
_TRACEBACK = re.compile(r"( *)Traceback \(most recent call last\):")
_CHAINED = ("During handling of the above", "The above exception was the direct")
_MAKE_FAILED = re.compile(r"\S+: \*\*\* ")
_NINJA_STEP = re.compile(r"\[\d+/(\d+)\] ")
_NINJA_STOPPED = "ninja: build stopped"
_TRY_COMPILE = re.compile(r"\bcmTC_[0-9a-f]{5}")
# After an error, these show that the build went on in spite of it.
_WENT_ON = re.compile(
    r"-- (?!Configuring incomplete)|checking |running \w+$|\[\d+/\d+\] "
    r"|\S*make\S*: \[.*\(ignored\)$"
)
# What a compiler or linker says of an error, before or after it.
_LEADS_UP = re.compile(r"In file included| +from |.*: +(?i:in |required |recursively )| *\d* \| ")
_BELONGS = re.compile(r"\s|>>> |.*: note: |.*undefined reference")
_DRIVER = re.compile(r"ld returned \d+ exit|command failed|failed with exit")
_ENDS = re.compile(rf"{_MAKE_FAILED.pattern}|{_NINJA_STOPPED}|{_WENT_ON.pattern}")
_CONTEXT = 10
_LONGEST_MESSAGE = 60
_FARTHEST = 2000
_DEEPEST = 8


def find(log: Log, depth: int = 0) -> list[str]:
    """The first real error with its context, or else the last lines."""
    floor = log.start
    for line in log.lines_with(_CUES):
        if line.start < floor:
            continue
        before, text = log.part(floor, line.start), line.text
        if cmake := _CMAKE.match(text):
            message = list(islice(_cmake_message(log, line), _FARTHEST))
            if cmake[1] == "Error":
                return _what_cmake_ran(before) + _bounded([one.text for one in (line, *message)])
            floor = (message or [line])[-1].end
        elif text.startswith("FAILED: ") or _MAKE_FAILED.match(text):
            if not _TRY_COMPILE.search(text):
                return _of_failed_step(log, line, before, depth)
            floor = _end_of_step(log, line, before) if text[0] == "F" else line.end
        elif _TRACEBACK.match(text) or (_ERROR.match(text) and not _NO_ERROR.match(text)):
            if not (went_on := _went_on(log, line)):
                read = _of_traceback if _TRACEBACK.match(text) else _of_error
                return read(log, line, before)
            floor = went_on.end
    return log.part(floor).last(_CONTEXT) or log.last(_CONTEXT)


def _went_on(log: Log, error: Line) -> Line | None:
    for line in islice(log.lines(error.end), _FARTHEST):
        if _WENT_ON.match(line.text):
            return line
        if line.text.startswith(("FAILED: ", "CMake Error")) or _MAKE_FAILED.match(line.text):
            return line if _TRY_COMPILE.search(line.text) else None
    return None


def _bounded(lines: list[str]) -> list[str]:
    half = _LONGEST_MESSAGE // 2
    return lines if len(lines) <= 2 * half else [*lines[:half], "[...]", *lines[-half:]]


def _cmake_message(log: Log, head: Line) -> "takewhile[Line]":
    return takewhile(
        lambda line: line.text[:1] in ("", " ") or line.text.startswith("Call Stack"),
        log.lines(head.end),
    )


def _what_cmake_ran(before: Log) -> list[str]:
    """The last status line, and what a program printed after it: often the reason itself."""
    lines = before.last(4)
    status = [at for at, text in enumerate(lines) if text.startswith("-- ")]
    return lines[status[-1] if status else 0 :]


def _end_of_step(log: Log, failed: Line, before: Log) -> int:
    """Find where the output of one of ninja's steps ends.

    Ninja prints a step's output in one piece. A ninja inside it counts other steps.
    """
    ends = [re.escape(_NINJA_STOPPED)]
    if step := _NINJA_STEP.match("".join(before.last(1))):
        ends.append(rf"/{step[1]}\] ")
    found = log.part(failed.end).lines_with([re.compile(end.encode()) for end in ends])
    return next((line.start for line in found), log.end)


def _of_failed_step(log: Log, failed: Line, before: Log, depth: int) -> list[str]:
    """Make reports a failure after the step's output, and ninja before it."""
    if not failed.text.startswith("FAILED: "):
        earlier = before.last(_CONTEXT // 2) or log.part(log.start, failed.start).last(_CONTEXT)
        return [*earlier, failed.text]
    command = next(log.lines(failed.end), failed)
    end = _end_of_step(log, command, before)
    if end > command.end and depth < _DEEPEST:
        return [failed.text, *find(log.part(command.end, end), depth + 1)]
    # A step that has the terminal, as an install does, has printed its output already.
    return [*before.last(_CONTEXT // 2), failed.text, command.text]


def _of_error(log: Log, error: Line, before: Log) -> list[str]:
    earlier = before.last(_CONTEXT // 2)
    # A driver only reports that its linker failed, and a bare exception follows its place.
    if not (_DRIVER.search(error.text) or re.match(r"[\w.]+Error: ", error.text)):
        earlier = earlier[-max(2, len(list(takewhile(_LEADS_UP.match, reversed(earlier))))) :]
    later = [line.text for line in islice(log.lines(error.end), _CONTEXT)]
    own = len(list(takewhile(_BELONGS.match, later)))
    return [*earlier, error.text, *takewhile(lambda one: not _ENDS.match(one), later[: own + 2])]


def _of_traceback(log: Log, head: Line, before: Log) -> list[str]:
    """Of each exception in a chain, the last frames and the message."""
    indent = len(head.text) - len(head.text.lstrip())
    shown = before.last(3)
    frames: deque[str] = deque(maxlen=5)
    message: list[str] = []
    for line in islice(log.lines(head.start), 10 * _FARTHEST):
        text = line.text[indent:]
        if text.startswith(_CHAINED):
            shown += [*frames, *message, line.text]
            frames.clear()
            message = []
        elif message and (_ENDS.match(text) or _CMAKE.match(text) or len(message) == _CONTEXT):
            break
        elif not message and _TRACEBACK.match(text):
            shown.append(line.text)
        elif not message and text.startswith(" "):
            frames.append(line.text)
        elif text:
            message.append(line.text)
    return _bounded([*shown, *frames, *message])
