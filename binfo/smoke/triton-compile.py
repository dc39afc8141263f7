"""Compiles a kernel for an AMD GPU, which needs no GPU."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def double(values):
    places = values + tl.arange(0, 64)
    tl.store(places, tl.load(places) * 2)


kernel = triton.compile(ASTSource(double, {"values": "*fp32"}), GPUTarget("hip", "gfx1100", 32))
code = kernel.asm["hsaco"]
assert code.startswith(b"\x7fELF") and b"amdgcn-amd-amdhsa--gfx1100" in code
