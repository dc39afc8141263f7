"""What `--cluster` names, and what it needs."""

import importlib.util
import ipaddress
import re
from urllib.parse import urlsplit

from stackbuild.core.workspace.settings import Settings
from stackbuild.errors import InputError

_FORMS = "Name a Dask scheduler as tls://HOST:PORT, or start workers here with local:2."


def local_workers(text: str) -> int:
    """The N of `local:N`; 0 for any other text."""
    found = re.fullmatch(r"local:([0-9]{1,4})", text)
    return int(found[1]) if found else 0


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def scheduler(text: str, place: str) -> str:
    """The address with its protocol. Dask runs whatever it is sent, so others must use TLS."""
    address = text if "://" in text else f"tcp://{text}"
    try:
        parts = urlsplit(address)
        host, port = parts.hostname, parts.port
        plain = not (parts.path or parts.query or parts.fragment or "@" in parts.netloc)
    except ValueError:
        host, port, plain = None, None, False
    if not (host and port and plain and host != "local" and parts.scheme in ("tcp", "tls")):
        raise InputError("cluster", "is not a cluster's address", place=place, hint=_FORMS)
    if parts.scheme == "tcp" and not _is_loopback(host):
        raise InputError(
            "cluster-unencrypted",
            f"{address} is on another machine, and has no TLS",
            place=place,
            hint="Use tls://, or an SSH tunnel to 127.0.0.1. See docs/cluster.md.",
        )
    return address


def check_settings(settings: Settings, place: str, *, has_cache: bool) -> None:
    """Refuse a cluster that cannot work with these settings."""
    if not local_workers(settings.cluster):
        scheduler(settings.cluster, place)
    if not has_cache:
        cause = "needs a cache that every machine can write to"
        hint = "Leave out --offline." if settings.cache else "Add --cache with a folder or s3://."
        raise InputError("cluster-cache", cause, place=place, hint=hint)
    if settings.cache.lower().startswith(("http://", "https://")):
        cause = "cannot send results through an HTTP cache, which is read only"
        raise InputError("cluster-cache", cause, place=place, hint="Use a folder or s3://.")
    if importlib.util.find_spec("distributed") is None:
        hint = 'Install it: pip install "stackbuild[cluster]"'
        raise InputError("cluster-dask", "needs Dask", place=place, hint=hint)
