# Debian's binaries, since Debian does not serve the source.
description: Matrix multiplication with fused epilogues
license: MIT
inherit: [hip-test-program]
prebuilt:
  - debian: {binary: libhipblaslt1, version: 7.1.1+dfsg-4}
    sha256: 05159cd3ce6c5c3914c46a1cafd2be4d288b9ae5e7cda87de1beaff3c0c00542
  - debian: {binary: libhipblaslt-dev, version: 7.1.1+dfsg-4}
    sha256: 8b6be908ffaf14e5825b85a8ff6156bf85c75128c5992f52e542dea346904bb7
depends: [clr, hipblas-common]
gpus:
  supported: [gfx908, gfx90a, "gfx110[0-2]"]
  otherwise: gfx1100   # PyTorch cannot be built without the library, but avoids it on other GPUs
  kernels: ["lib/hipblaslt/library/TensileLibrary_*{gpu}*.co", "lib/hipblaslt/library/extop_{gpu}*.co"]
# The library otherwise falls back to /opt/rocm.
exports:
  HIPBLASLT_TENSILE_LIBPATH: "{{ prefix }}/lib/hipblaslt/library"
  HIPBLASLT_EXT_OP_LIBRARY_PATH: "{{ prefix }}/lib/hipblaslt/library/hipblasltExtOpLibrary.dat"
estimate: {cpu: 20s, serial: 20s, disk: 700M}
tests:
  - name: the library loads and checks a matrix layout
    compile: true
    run: [./smoke]
  - name: a matrix product is right, if there are kernels for the GPU
    needs_gpu: true
    compile: true
    run:
      - ./smoke {{ gpus | join(' ') }}
