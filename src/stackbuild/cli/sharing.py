"""The commands that carry an SDK to another machine."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stackbuild.cli.invocation import invocation
from stackbuild.units import format_size
from stackbuild.workspace.settings import Settings

if TYPE_CHECKING:
    from stackbuild.cache.signing import Keyring

app = typer.Typer()


def _keyring(settings: Settings) -> "Keyring":
    from stackbuild.cache.signing import Keyring

    return Keyring(
        settings.trusted_keys, settings.signing_key, allow_unsigned=settings.allow_unsigned
    )


@app.command()
def export(
    context: typer.Context, file: Annotated[Path, typer.Argument(help="Such as sdk.tar.zst.")]
) -> None:
    """Write the SDK as one archive, with its provenance and an SBOM."""
    from stackbuild.export import packing

    run = invocation(context)
    project = run.project()
    keyring, contents = _keyring(project.settings), project.installed().contents
    written = packing.pack(file, contents, project.store, keyring, project.events)
    size = file.stat().st_size
    document = {
        "file": file,
        "size": size,
        "packages": list(written.packages),
        "signer": keyring.signer,
        "needs": packing.requirements(written),
    }
    lines = [f"Wrote {file} ({format_size(size)}). A machine that installs it needs:"]
    run.show(document, "\n  ".join([*lines, *packing.requirements_in_words(written)]))


@app.command()
def install(
    context: typer.Context, file: Annotated[Path, typer.Argument(help="From `babs export`.")]
) -> None:
    """Install an exported SDK at --prefix. This needs no stack."""
    from stackbuild.export.installing import Installer

    run = invocation(context)
    project = run.project()
    settings, place = project.settings, project.generations
    installer = Installer(place, project.interpreter, settings.use, project.events)
    generation = installer.install(file, _keyring(settings))
    document = {
        "prefix": place.prefix,
        "generation": generation.number,
        "packages": list(generation.contents.packages),
    }
    script = place.prefix / "bin/env_rocm.sh"
    run.show(document, f"Generation {generation.number} is ready. To use it: source {script}")


@app.command()
def keygen(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="For the private key.")] = Path("babs-signing.pem"),
) -> None:
    """Make a key that signs cache entries and exports, and print its public half."""
    from stackbuild.cache import signing

    run = invocation(context)
    public = signing.generate(file)
    typer.echo(f"Keep {file} secret, and name it in the setting signing_key.", err=True)
    typer.echo("Readers put this in the setting trusted_keys:", err=True)
    run.show({"signing_key": file, "public_key": public}, public)
