"""The network: when it may be used, how often it is tried, and downloads that resume."""

import re
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote_to_bytes, urlsplit

from stackbuild import __version__
from stackbuild.core.system.urls import without_logins
from stackbuild.errors import WorkError, check_room
from stackbuild.events import Events

T = TypeVar("T")


class TransientError(WorkError):
    """A download failed in a way that another try may not."""


def is_remote(location: str) -> bool:
    return not location.startswith(("/", "file:"))


class Network:
    """Runs downloads, with retries, or refuses them when offline."""

    def __init__(self, events: Events, *, offline: bool, retries: int, stall_seconds: int) -> None:
        self.offline = offline
        self.stall_seconds = stall_seconds
        self._events = events
        self._retries = retries

    def attempt(self, what: str, action: Callable[[], T], *, remote: bool = True) -> T:
        """Run `action`, waiting twice as long after each transient failure."""
        if remote and self.offline:
            hint = "Run `babs -f` while online."
            raise WorkError("offline", f"{what} has not been downloaded", hint=hint)
        for number in range(self._retries if remote else 0):
            try:
                return action()
            except TransientError as error:
                delay = min(2**number, 60)
                self._events.warn(f"{error}; trying again in {delay} s")
                time.sleep(delay)
        return action()


def file_name(location: str) -> str:
    """A name for the file at `location` that is safe in any folder."""
    return re.sub(r"^\.+|[^\w.+~-]", "_", Path(urlsplit(location).path).name) or "download"


def download_url(url: str, stall_seconds: int, folder: Path, name: str = "") -> Path:
    """Download into `folder`, under `name` or else the URL's, and return the file."""
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    target, place = folder / file_name(f"/{name}" if name else url), without_logins(url)
    have = target.stat().st_size if target.exists() else 0
    headers = {"User-Agent": f"stackbuild/{__version__}"}
    if have:
        headers["Range"] = f"bytes={have}-"
    try:
        request = Request(place, headers=headers)
        # Apt accepts a login in a mirror's URL, but urllib takes it for a part of the host's name.
        if login := urlsplit(url).netloc.rpartition("@")[0]:
            encoded = b64encode(unquote_to_bytes(login)).decode()
            request.add_unredirected_header("Authorization", f"Basic {encoded}")
        with urlopen(request, timeout=stall_seconds) as response:
            with target.open("ab" if response.status == 206 else "wb") as stream:
                # `read` would drop what it had gathered when the connection stalls.
                while chunk := response.read1(1 << 20):
                    stream.write(chunk)
            if getattr(response, "length", None):
                raise HTTPException("the connection closed early")
    except HTTPError as error:
        if error.code == 416:
            return target
        cause, hint = f"the server answered {error.code}", "Check the URL in the manifest."
        if error.code in (408, 429) or error.code >= 500:
            raise TransientError("download", cause, place=place, hint="Try again later.") from error
        code = "not-served" if error.code in (404, 410) else "download"
        raise WorkError(code, cause, place=place, hint=hint) from error
    except (OSError, HTTPException, ValueError) as error:
        check_room(str(error), target)
        cause = f"the download failed: {getattr(error, 'reason', error)}"
        raise TransientError("download", cause, place=place, hint="Check the network.") from error
    return target


@contextmanager
def temporary_download(url: str, stall_seconds: int, parent: Path | None = None) -> Iterator[Path]:
    """Download a file that changes on the server, so that no part of it may be kept."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(dir=parent) as folder:
        yield download_url(url, stall_seconds, Path(folder))
