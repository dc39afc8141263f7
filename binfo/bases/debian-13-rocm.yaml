description: Debian 13, with what Debian's newer ROCm binaries need to load
extends: debian-13
# Debian's rocSOLVER imports sqrtf@GLIBC_2.43 and links libfmt.so.11.
overlay:
  - debian: {binary: libc6, version: 2.43-7}
    sha256: 5c71715c51103beb4fbba9fe9f8dff604af6610dfa71c70bff342f54a7860803
  - debian: {binary: libfmt11, version: 11.1.1+ds1-2}
    sha256: a827d18384f362ccb174024588adcbee283646d82b8f5222a8b8abe60e332e4f
# Debian's MIOpen compiles its kernels with the programs at these two paths.
links:
  /build/reproducible-path/miopen-6.4.3+dfsg/build/clang-21: /usr/lib/llvm-19/bin/clang
scripts:
  /usr/bin/clang++-21: |
    #!/bin/sh
    # Debian's MIOpen expects HIP's headers in /usr/include, and naming that folder breaks <cmath>.
    for argument; do
      shift
      [ "$argument" != /usr/include ] || argument=$ROCM_PATH/include
      set -- "$@" "$argument"
    done
    exec /usr/lib/llvm-19/bin/clang++ "$@"
