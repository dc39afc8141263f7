# Debian's binaries, since Debian does not serve the source.
description: Convolutions, normalisation and other deep learning primitives
license: MIT
inherit: [hip-test-program]
prebuilt:
  - debian: {binary: libmiopen1, version: 6.4.3+dfsg-1+b1}
    sha256: a12868f7673c5617c9ec1e5c927a7a23c3a35edf78ae80f27b42d8ac796dbb62
  - debian: {binary: libmiopen-dev, version: 6.4.3+dfsg-1+b1}
    sha256: 084e272a0ee00ade0610eed70dc7840f7faa7633ed9e0f14720e0ae293ed2720
  # Debian 13 has no Boost 1.90.
  - debian: {binary: libboost-atomic1.90.0, version: 1.90.0-6.1+b1}
    sha256: 3ac8fad0dc296353eb60826b544d3c8e2818f3623ecca2472524d20dd155b496
  - debian: {binary: libboost-filesystem1.90.0, version: 1.90.0-6.1+b1}
    sha256: 2b6229f3165ca603f4607e0aa133fa4df4af579f59c4f12a730642fff0a0558d
note: >-
  Kernels are compiled at first use, so the first run of a model is slow. Debian's MIOpen has no
  tuning databases, and calls its compilers by paths that only the base has, so use `babs run`.
depends: [clr, rocblas, rocrand, roctracer]
gpus:
  supported: [rocblas-gpus]
host: [libbz2, sqlite, zstd]
exports:
  # Without an assembler, MIOpen leaves out its fastest convolutions.
  MIOPEN_EXPERIMENTAL_GCN_ASM_PATH: "{{ prefix }}/lib/llvm/bin/clang"
estimate: {cpu: 2s, serial: 2s, disk: 50M}
test_program: {libraries: [MIOpen, amdhip64]}
tests:
  - name: the library works out the shape of a convolution
    compile: true
    run: [./smoke]
  - name: an activation kernel compiles and runs
    needs_gpu: true
    compile: true
    run: [./smoke gpu]
