# Debian's binaries, since Debian does not serve the source.
description: The cuBLAS-like interface to rocBLAS and rocSOLVER
license: MIT
inherit: [hip-test-program]
prebuilt:
  - debian: {binary: libhipblas2, version: 6.4.4-1}
    sha256: eacf73ea0ab529df209fe4cdca19675fd5513a656f50d6d9cdcb5438a0d5894c
  - debian: {binary: libhipblas-dev, version: 6.4.4-1}
    sha256: 1d5cb2208dc7f4f42d88cb056af7d5158261c65ce79228a960a723023e31658c
depends: [clr, rocm-cmake, hipblas-common, rocblas, rocsolver]
estimate: {cpu: 1s, serial: 1s, disk: 5M}
tests:
  - name: the library reaches rocBLAS
    compile: true
    run: [./smoke]
  - name: a dot product is right
    needs_gpu: true
    compile: true
    run: [./smoke gpu]
