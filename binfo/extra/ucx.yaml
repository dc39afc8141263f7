description: Transports for MPI that reach GPU memory, over shared memory, TCP and InfiniBand
license: BSD-3-Clause
source:
  archive: https://github.com/openucx/ucx/releases/download/v1.20.1/ucx-1.20.1.tar.gz
  sha256: 545c419a7b5e04643cb8bff5a19b3b5071a8f8f0605f1e8efb36f8f3d7bfb9d3
depends: [clr, rocr-runtime]
host: [gcc, make, pkg-config, libibverbs, librdmacm]
build:
  system: autotools
  options:
    with-rocm: "{{ sysroot }}"
    enable-mt: ""   # MPI_THREAD_MULTIPLE needs it
    # The defaults are for developers of UCX.
    disable-assertions: ""
    disable-logging: ""
    disable-params-check: ""
    disable-doxygen-doc: ""
    # Each would be used if the host happened to have it.
    without-cuda: ""
    without-go: ""
    without-java: ""
    without-knem: ""
    without-xpmem: ""
    without-fuse3: ""
    without-bfd: ""
  env:
    CFLAGS: -Wno-error   # UCX sets -Werror, which a newer GCC's warnings would trip
  after:
    install:
      # configure only warns when it does not find ROCm.
      - ls "$DESTDIR$PREFIX/lib/ucx/libuct_rocm.so"
  memory_per_job: 500M
estimate: {cpu: 10m, serial: 1m, disk: 600M}
tests:
  - name: the ROCm module is built, and transports are found
    run:
      - ucx_info -b | grep 'uct_MODULES.*:rocm'
      - "ucx_info -d | grep 'Transport: posix'"
  - name: the GPU transport is there
    needs_gpu: true
    run:
      - "ucx_info -d | grep 'Transport: rocm_copy'"
