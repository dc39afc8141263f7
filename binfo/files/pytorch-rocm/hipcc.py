"""Stands in for hipcc under FindHIP.cmake, and compiles with less optimisation and fewer passes.

FindHIP.cmake calls `hipcc -M SOURCE -o OBJECT.depend.pre FLAGS`, and then the same with `-c` and
OBJECT. Here the first call does both jobs, which saves reading the headers twice.
"""

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

HIPCC = os.path.join(os.environ["ROCM_PATH"], "bin/hipcc")
HEADER = Path(__file__).with_name("hip.h")
# Without any optimisation, kernels are four times as large and need a deep stack.
QUICK = ["-O1", "-Xarch_host", "-O0", "-w"]
# Inlining and unrolling multiply the code that each later pass reads, most of all in the sorts.
SMALL = ["-fno-inline"]
for option in (
    "unroll-threshold=0",
    "unroll-partial-threshold=0",
    "pragma-unroll-threshold=0",
    "unroll-max-count=1",
    "enable-misched=false",
    "enable-post-misched=false",
):
    SMALL += ["-mllvm", f"-{option}"]
EMIT = ["-S", "-emit-llvm", "-Xclang=-emit-pch", "-Xclang=-fpch-instantiate-templates"]


def is_current(depfile: Path) -> bool:
    try:
        made = depfile.stat().st_mtime_ns
        inputs = shlex.split(depfile.read_text().replace("\\\n", " "))[1:]
        return all(os.stat(name).st_mtime_ns <= made for name in inputs)
    except FileNotFoundError:
        return False


def precompiled(work: Path, flags: list[str]) -> Path:
    """A header, with a precompiled form beside it for the host and for each GPU."""
    digest = hashlib.sha256(repr(flags).encode() + HEADER.read_bytes()).hexdigest()
    folder = work / digest[:16]
    header = folder / HEADER.name
    (folder / "hip.h.gch").mkdir(parents=True, exist_ok=True)
    gpus = [flag for flag in flags if flag.startswith("--offload-arch=")]
    common = [flag for flag in flags if flag not in gpus]
    passes = {"host": ["--offload-host-only", *gpus]}
    passes |= {gpu.partition("=")[2]: ["--offload-device-only", gpu] for gpu in gpus}
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not header.exists():
            shutil.copyfile(HEADER, header)
        for name, own in passes.items():
            depfile, partial = folder / f"{name}.d", folder / f"{name}.partial"
            if not is_current(depfile):
                output = ["-o", folder / "hip.h.gch" / name, "-MD", "-MF", partial]
                command = [HIPCC, "-x", "hip", header, *common, *own, *EMIT, *output]
                subprocess.run([*command, "-Qunused-arguments"], check=True)
                partial.rename(depfile)
    return header


def main(work: str, mode: str, source: str, _: str, output: str, *rest: str) -> int:
    if mode == "-c":
        os.rename(f"{output}.ready", output)
        return 0
    flags = [*rest, *QUICK]
    ready = output.removesuffix(".depend.pre") + ".ready"
    command = [HIPCC, "-c", source, "-o", ready, "-MD", "-MF", output, *flags]
    header = precompiled(Path(work), [*flags, *SMALL])
    # In a few files, a name from the header hides or repeats one of their own.
    first = subprocess.run([*command, *SMALL, f"-include{header}"], stderr=subprocess.DEVNULL)
    if first.returncode == 0:
        return 0
    print(f"Compiling {source} again without the precompiled header.", flush=True)
    return subprocess.run(command).returncode


if __name__ == "__main__":
    if sys.argv[2:3] not in (["-M"], ["-c"]):
        os.execv(HIPCC, [HIPCC, *sys.argv[2:]])
    sys.exit(main(*sys.argv[1:]))
