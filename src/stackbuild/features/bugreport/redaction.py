"""Takes secrets, the home folder and the user's name out of text."""

import os
import pwd
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, unquote

from stackbuild.core.system import urls

HIDDEN = "<hidden>"
# How the name of a secret ends, so that HF_TOKEN is one and TOKENIZERS_PARALLELISM is not.
_NAME = (
    r"(?i:token|secret|passw(?:or)?d|passphrase|credentials?|api-?key|key_id"
    r"|[_-](?:key|pass|pwd|pat|auth))(?:_\d+)?"
)
_SECRET_NAME = re.compile(rf"{_NAME}$|(?i:(?:^|_)(?:token|secret|password)_)")
_VALUE = r"""(?:"[^"\n]*"?|'[^'\n]*'?|[^\s'"]+)"""
# Group 1 stays, and the rest of a match goes.
_NAMED = [
    re.compile(pattern)
    for pattern in (
        r"""((?i:authorization|cookie)["']?[ \t]*[:=][ \t]*["']?(?:Bearer\s+|Basic\s+)?)[^\n'"]+""",
        rf"""({_NAME}(?::[A-Z]+)?["']?(?:[ \t]*=(?!=)[ \t]*|:[ \t]+(?!error|warning))){_VALUE}""",
        rf"""({_NAME}":)"[^"\n]*"?""",
        rf"(--[\w-]{{0,40}}{_NAME}[ \t]+)(?!-){_VALUE}",
        r"""((?:\s-u|--user)[ =]?["']?)[^\s:]{1,200}:\S+""",
        r"(Bearer\s+)[\w.~+/=-]{8,}",
    )
]
_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*KEY-----|\Z)"
    r"|\b(?:gh[pousr]_|github_pat_|glpat-|xox[abp]-)[\w-]{16,}|\bhf_[A-Za-z0-9]{30,}"
    r"|\bpypi-Ag[\w-]{30,}|\bA[KS]IA[A-Z0-9]{16}\b|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+"
    # Every Ed25519 key in PEM form starts so, also one that has lost its frame.
    r"|MC4CAQAwBQYDK2Vw[\w+/=]+"
    # A password with a slash in it, which a well-formed URL would escape.
    r"""|(?<=://)[^\s/:'"]{1,200}:(?!\d+/)[^\s'"@]{0,200}/[^\s'"@]{0,200}(?=@)"""
)
_PASSWORD = re.compile(r"://(?:[^\s/:@]*:(?!\d+/)(\S+)|([^\s/:@]{16,}))@")
# A shorter value, such as `true`, would take the meaning out of a log.
_SHORTEST = 6


class Redactor:
    """Knows secrets by their shape or name, and hides those that it has learnt everywhere."""

    def __init__(self) -> None:
        self._values: set[str] = set()
        homes, users = {os.path.expanduser("~")}, {os.environ.get("USER", "")}
        with suppress(KeyError):
            account = pwd.getpwuid(os.getuid())
            homes.add(account.pw_dir)
            users.add(account.pw_name)
        homes = {form(home) for home in homes for form in (os.path.normpath, os.path.realpath)}
        self._personal = [
            (re.compile(rf"{re.escape(home)}(?![\w-])"), "~")
            for home in sorted(homes - {"/", "."}, key=len, reverse=True)
        ]
        self._personal += [
            (re.compile(rf"(?<![^\W_]){re.escape(user)}(?![^\W_])"), "<user>")
            for user in users - {"", "root"}
        ]
        self.learn(dict(os.environ))

    def learn(self, data: Any, name: str = "") -> None:
        """Note the secrets in settings, variables or the text of a manifest."""
        if isinstance(data, Mapping):
            for key, value in data.items():
                self.learn(value, str(key))
        elif isinstance(data, list | tuple):
            for item in data:
                self.learn(item, name)
        elif isinstance(data, str):
            found = data.splitlines() if _SECRET_NAME.search(name) else []
            found += [one[0][len(one[1]) :] for rule in _NAMED for one in rule.finditer(data)]
            found += ["".join(groups) for groups in _PASSWORD.findall(data)]
            for query in re.findall(r"://[^\s?]*\?([^\s'\"]+)", data):
                found += [value for key, value in parse_qsl(query) if _is_secret_option(key)]
            forms = (form for value in found for form in (value.strip("\"' ,}"), unquote(value)))
            self._values |= {form for form in forms if len(form) >= _SHORTEST}

    def text(self, text: str) -> str:
        text = _SHAPES.sub(HIDDEN, text)
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, HIDDEN)
        text = urls.public(text)
        for rule in _NAMED:
            text = rule.sub(rf"\1{HIDDEN}", text)
        for pattern, replacement in self._personal:
            text = pattern.sub(replacement, text)
        return text

    def data(self, data: Any, name: str = "") -> Any:
        """Value by value, so that a document stays valid."""
        if isinstance(data, Mapping):
            return {self.text(str(key)): self.data(value, str(key)) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.data(item, name) for item in data]
        if isinstance(data, str) and data:
            return HIDDEN if _SECRET_NAME.search(name) else self.text(data)
        return data


def _is_secret_option(name: str) -> bool:
    return bool(_SECRET_NAME.search(f"_{name}")) or "sig" in name.lower()
