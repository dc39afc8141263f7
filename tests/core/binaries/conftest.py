import shutil
import subprocess
from pathlib import Path

import pytest

# With no HIP headers, the source declares the little that a kernel's host stub calls.
KERNEL = """
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
__attribute__((global)) void NAME(int* out) { *out = 1; }
"""


class Llvm:
    """Runs LLVM's tools in one folder. An output that exists already is not made again."""

    def __init__(self, tools, folder):
        self.tools = tools
        self.folder = folder
        (folder / "kernel.hip").write_text(KERNEL)

    def run(self, tool, *args):
        command = [self.tools / tool, *args]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def hip(self, name, gpus, *flags):
        if not (self.folder / name).exists():
            common = ["-x", "hip", "-nogpulib", "-nogpuinc", "-fPIC", "-c", "kernel.hip"]
            archs = [f"--offload-arch={gpu}" for gpu in gpus]
            self.run("clang", *common, f"-DNAME={Path(name).stem}", *archs, *flags, "-o", name)
        return self.folder / name

    def listed(self, path):
        """The GPU targets that clang-offload-bundler finds in a bundle."""
        names = self.run("clang-offload-bundler", "--list", "--type=o", f"--input={path}").split()
        return sorted(name.partition("--")[2] for name in names if "amdgcn" in name)

    def fatbin(self, path):
        section = f"--dump-section=.hip_fatbin={path}.fatbin"
        self.run("llvm-objcopy", section, path, f"{path}.copy")
        return Path(f"{path}.fatbin")


@pytest.fixture(scope="session")
def llvm(tmp_path_factory):
    clang = shutil.which("clang-19")
    tools = Path(clang).resolve().parent if clang else None
    needed = ("clang-offload-bundler", "ld.lld", "llvm-objcopy", "llc")
    if not tools or not all((tools / tool).exists() for tool in needed):
        pytest.skip("needs LLVM 19 to compile GPU code: clang-19, clang-tools-19, lld-19, llvm-19")
    return Llvm(tools, tmp_path_factory.mktemp("llvm"))
