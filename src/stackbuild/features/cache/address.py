"""Where a cache is. Its URL is taken apart at once, so that no message can hold a credential."""

import os
import re
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from msgspec import Struct

from stackbuild.core.system import urls
from stackbuild.errors import InputError

_FORMS = "Give a folder, https://HOST/PATH or s3://BUCKET/PATH. See docs/cache.md."
_S3_OPTIONS = ("endpoint", "region", "anonymous")


class Address(Struct, frozen=True):
    """The location of a cache, and the credentials for it.

    `root` has neither credentials nor a query, and is what messages show.
    """

    kind: Literal["folder", "http", "s3"]
    root: str
    user: str = ""
    password: str = ""
    query: str = ""

    def __repr__(self) -> str:
        return self.root

    @property
    def options(self) -> dict[str, str]:
        return dict(parse_qsl(self.query, keep_blank_values=True))

    def scrub(self, text: str) -> str:
        """Remove the credentials from a message.

        A library's message may quote a URL, a redirect or the server's answer.
        """
        text = urls.public(text)
        for secret in filter(None, (self.query, self.password, self.user)):
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
        return text


def _bad(cause: str, hint: str = _FORMS) -> InputError:
    return InputError("cache-url", cause, place="the cache's URL", hint=hint)


def parse(url: str) -> Address:
    if "://" not in url:
        if not url or re.match(r"(https?|s3):|[^/]*:[^/]*@", url):
            raise _bad("is neither a folder nor a whole URL")
        return Address("folder", os.path.abspath(os.path.expanduser(url)))
    escape = "Write / ? # and @ in a password as %2F %3F %23 and %40."
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise _bad("has no valid host and port", escape) from None
    if parts.scheme == "file" and parts.netloc in ("", "localhost") and parts.path:
        return Address("folder", os.path.abspath(unquote(parts.path)))
    if parts.scheme not in ("http", "https", "s3") or not parts.hostname:
        raise _bad("is not of a kind that babs knows")
    if "@" in parts.path + parts.query or parts.fragment:
        raise _bad("has an @ or a # after its host", escape)
    address = Address(
        kind="s3" if parts.scheme == "s3" else "http",
        root=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}",
        user=unquote(parts.username or ""),
        password=unquote(parts.password or ""),
        query=parts.query,
    )
    if address.kind == "s3":
        options = address.options
        if options.keys() - set(_S3_OPTIONS):
            raise _bad("has an unknown option", f"S3 takes {', '.join(_S3_OPTIONS)}.")
        if not re.match(r"https?://[^/]", options.get("endpoint", "https://default")):
            raise _bad("has an endpoint that does not start with https:// or http://")
        if options.get("anonymous", "true") not in ("true", "false"):
            raise _bad("sets anonymous to neither true nor false")
    return address
