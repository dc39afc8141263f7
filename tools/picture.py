"""Runs babs on a pseudo-terminal in an empty folder, and prints one moment of it as SVG.

Usage: tools/picture.py PATTERN WORD...

The moment is the first at which the screen matches the regular expression PATTERN. The run is then
interrupted. docs/contributing.md has the line that made the README's picture.
"""

import io
import os
import pty
import re
import shlex
import subprocess
import sys
import tempfile
import termios
from collections.abc import Iterator
from contextlib import suppress

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

COLUMNS = 84
# Rich's own template loads a font from the web.
TEMPLATE = """\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" xml:space="preserve">
<style>
.{unique_id}-matrix {{ font: {char_height}px "DejaVu Sans Mono", Menlo, Consolas, monospace }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""
# The live view moves the cursor in one way only: it erases its last lines, from the bottom up.
ERASE = re.compile(r"\r\x1b\[2K((?:\x1b\[1A\x1b\[2K)*)")


def screens(terminal: int) -> Iterator[Text]:
    """What the terminal shows each time that the live view is about to be redrawn, and at last."""
    shown, pending = "", b""
    with suppress(OSError):
        while more := os.read(terminal, 65536):
            complete, newline, pending = (pending + more).rpartition(b"\n")
            *parts, rest = ERASE.split((complete + newline).decode().replace("\r\n", "\n"))
            for text, upwards in zip(parts[::2], parts[1::2], strict=True):
                shown += text
                yield Text.from_ansi(shown)
                kept = shown.split("\n")[: -1 - upwards.count("A")]
                shown = "".join(f"{line}\n" for line in kept)
            shown += rest
    yield Text.from_ansi(shown)


def capture(pattern: str, words: list[str]) -> Text:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, COLUMNS))
    env = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS")}
    env |= {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
    with tempfile.TemporaryDirectory() as folder:
        argv = [sys.executable, "-m", "stackbuild", *words]
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        with subprocess.Popen(argv, cwd=folder, env=env, **streams) as child:
            os.close(theirs)
            screen = Text()
            try:
                for screen in screens(ours):
                    if re.search(pattern, screen.plain):
                        return screen
            finally:
                child.terminate()
                list(screens(ours))
    sys.exit(f"{screen.plain}\nerror: the run ended, and no screen matched {pattern!r}")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    pattern, *words = sys.argv[1:]
    console = Console(file=io.StringIO(), record=True, width=COLUMNS)
    console.print(Text(f"$ babs {shlex.join(words)}", "bold"))
    console.print(capture(pattern, words))
    print(console.export_svg(title="", theme=MONOKAI, code_format=TEMPLATE, unique_id="t"), end="")


if __name__ == "__main__":
    main()
