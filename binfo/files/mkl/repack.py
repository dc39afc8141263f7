"""Lays out the files of Intel's installed MKL wheels as an ordinary library, under a prefix."""

import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

# These need Intel's OpenMP, TBB or MPI, which the SDK does not have. GNU OpenMP is used.
UNWANTED = ("intel_thread", "tbb_thread", "blacs", "scalapack", "cdft")


def repack(wheel: str, prefix: Path) -> None:
    for file in distribution(wheel).files or ():
        if file.name.startswith("libmkl_") and not any(word in file.name for word in UNWANTED):
            target = prefix / "lib" / file.name
        elif "include" in file.parts:
            target = prefix.joinpath(*file.parts[file.parts.index("include") :])
        elif file.name == "LICENSE.txt" or "licensing" in file.parts:
            target = prefix / "share/doc/mkl" / file.name
        else:
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file.locate(), target)


def main(prefix: Path) -> None:
    repack("mkl", prefix)
    repack("mkl-include", prefix)
    # Wheels cannot hold links, and the linker looks for the name without a version.
    for library in sorted(prefix.glob("lib/libmkl_*.so.*")):
        library.with_suffix("").symlink_to(library.name)
    for needed in ("lib/libmkl_core.so", "include/mkl_cblas.h"):
        if not (prefix / needed).exists():
            sys.exit(f"The MKL wheels did not hold {needed}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
