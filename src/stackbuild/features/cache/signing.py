"""Ed25519 keys: who signs what we write, and whose signatures we accept."""

import base64
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stackbuild.errors import InputError, WorkError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_SCHEME = "ed25519:"
# Keeps a signature that the same key made for another program from counting here.
_CONTEXT = b"stackbuild archive\0"


def _public_text(key: "Ed25519PrivateKey") -> str:
    return _SCHEME + base64.b64encode(key.public_key().public_bytes_raw()).decode()


def _public_bytes(text: str) -> bytes:
    raw = base64.b64decode(text.removeprefix(_SCHEME), validate=True)
    if not text.startswith(_SCHEME) or len(raw) != 32:
        raise ValueError("not a public key")
    return raw


def generate(path: Path) -> str:
    """Write a new private key that only its owner can read, and return the public half."""
    from cryptography.hazmat.primitives import serialization as form
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    key = Ed25519PrivateKey.generate()
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        hint = "Name a new file in a folder that exists. A key is never overwritten."
        raise InputError("key", str(error.strerror), place=path, hint=hint) from error
    with open(descriptor, "wb") as stream:
        stream.write(
            key.private_bytes(form.Encoding.PEM, form.PrivateFormat.PKCS8, form.NoEncryption())
        )
    return _public_text(key)


def _load(path: str) -> "Ed25519PrivateKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    # The value is never shown: it may be the key itself, pasted where its file's name belongs.
    cause = "does not name an unencrypted Ed25519 private key in PEM form"
    try:
        key = load_pem_private_key(Path(path).read_bytes(), password=None)
        if isinstance(key, Ed25519PrivateKey):
            return key
    except OSError as error:
        cause = f"names a file that cannot be read: {error.strerror}"
    except (ValueError, TypeError, UnsupportedAlgorithm):
        pass
    hint = "Make a key with `babs keygen FILE`, and name that file."
    raise InputError("key", cause, place="the setting signing_key", hint=hint)


class Keyring:
    """The key that signs, and the keys that are trusted.

    Once it holds any key, it demands a trusted signature, unless `allow_unsigned`.
    """

    def __init__(self, trusted: Sequence[str], signing_key: str, *, allow_unsigned: bool) -> None:
        self._private = _load(signing_key) if signing_key else None
        self.signer = _public_text(self._private) if self._private else ""
        self._trusted = set()
        for number, text in enumerate(filter(None, [*trusted, self.signer]), 1):
            try:
                self._trusted.add(_public_bytes(text.strip()))
            except ValueError:
                cause = f"key {number} is not a public key"
                hint = f"Give the line that `babs keygen` printed. It starts with {_SCHEME}"
                raise InputError(
                    "key", cause, place="the setting trusted_keys", hint=hint
                ) from None
        self.demands_signature = bool(self._trusted) and not allow_unsigned

    def sign(self, message: bytes) -> bytes:
        return self._private.sign(_CONTEXT + message) if self._private else b""

    def check(self, message: bytes, signer: str, signature: bytes) -> None:
        if not signer:
            if self.demands_signature:
                raise _untrusted("it is not signed")
            return
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        try:
            public = _public_bytes(signer)
            Ed25519PublicKey.from_public_bytes(public).verify(signature, _CONTEXT + message)
        except (ValueError, InvalidSignature):
            raise _untrusted("its signature is wrong") from None
        if self.demands_signature and public not in self._trusted:
            raise _untrusted(f"it is signed by {signer}, which is not a trusted key")


def _untrusted(cause: str) -> WorkError:
    hint = "Add its maker's key to the setting trusted_keys, or pass --allow-unsigned."
    return WorkError("untrusted", cause, hint=hint)
