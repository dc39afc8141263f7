"""`dropped.yaml`: why patches of an earlier release are no longer needed."""

import json
from collections.abc import Mapping
from pathlib import Path

from stackbuild.errors import InputError
from stackbuild.stack.document import Document
from stackbuild.system import files

NAME = "dropped.yaml"


def reasons(folder: Path) -> dict[str, str]:
    """Each entry of a release's file. The reason is empty where none is given."""
    if not (folder / NAME).exists():
        return {}
    document = Document(folder / NAME)
    for label, reason in document.data.items():
        if not isinstance(reason, str | None):
            raise InputError(
                "dropped",
                f"{label} needs a reason as text",
                place=document.place([label]),
                hint="Write one line for each patch: `PROJECT/FILE.patch: the reason`.",
            )
    return {label: (reason or "").strip() for label, reason in document.data.items()}


def record(folder: Path, entries: Mapping[str, str]) -> None:
    """Appends the entries that the file lacks, so that its comments and order stay."""
    known = reasons(folder)
    lines = [f"{_scalar(k)}: {_scalar(why)}\n" for k, why in entries.items() if k not in known]
    if lines:
        earlier = files.read_text(folder / NAME).rstrip() if (folder / NAME).exists() else ""
        kept = "" if earlier in ("", "{}") else earlier + "\n"
        files.write(folder / NAME, kept + "".join(lines))


def _scalar(text: str) -> str:
    plain = text[:1].isalnum() and all(c.isalnum() or c in " ./_+-," for c in text)
    return text.strip() if plain and text != "null" else json.dumps(text, ensure_ascii=False)
