"""Takes the secrets out of URLs, in text that may leave this machine."""

import re

_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?]*)\?[^\s'\"]*")


def without_logins(text: str) -> str:
    return _LOGIN.sub("", text)


def public(text: str) -> str:
    """The text without logins, and without queries, where a token may stand."""
    return without_logins(_QUERY.sub(r"\1", text))
