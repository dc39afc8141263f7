"""File names and text are UTF-8 in every locale, since both enter keys and records."""

import os
import sys


def restart_in_utf8() -> None:
    """Start this program again if the locale has another encoding; Python fixes it at its start."""
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # The variable is for the Pythons that this one starts; the option holds even under -E.
        argv = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, argv, {**os.environ, "PYTHONUTF8": "1"})
