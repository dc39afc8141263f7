# Debian's binaries, since Debian does not serve the source.
description: The cuRAND-like interface to rocRAND
license: MIT
inherit: [hip-test-program]
prebuilt:
  - debian: {binary: libhiprand1, version: 6.4.3-1}
    sha256: 06211886225fe5a7e0bd67c750157993a88967cac6c3a5680e3713729a1bf38d
  - debian: {binary: libhiprand-dev, version: 6.4.3-1}
    sha256: 17fe5f043cfecb5a8ee4f0509e3b2b0d2c8a90a34c5d2ba0dc6791d782ce745c
depends: [clr, rocm-cmake, rocrand]
estimate: {cpu: 1s, serial: 1s, disk: 1M}
tests:
  - name: the library reaches rocRAND
    compile: true
    run: [./smoke]
  - name: the GPU draws uniform numbers
    needs_gpu: true
    compile: true
    run: [./smoke gpu]
