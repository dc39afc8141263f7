# Debian's binaries. Built without Tensile, which Debian does not serve, it would lack two functions that MIOpen imports.
inherit: [rocblas]
prebuilt:
  - debian: {binary: librocblas4, version: 6.4.4-4}
    sha256: 05613a07d3fba2feaa8b81a86a22bc142dd4fb6630c44c416883a33bf22a1cdb
  - debian: {binary: librocblas-dev, version: 6.4.4-4}
    sha256: b86fdbe87a20759346214cbe961895bd25dea58e2303739de65b71c34eb5b05b
depends: [clr, roctracer]
gpus:
  supported: [rocblas-gpus]
  kernels: [lib/librocblas.so.*, "lib/rocblas/*/library/Kernels.so-000-{gpu}*.hsaco"]
exports:
  ROCBLAS_TENSILE_LIBPATH: "{{ prefix }}/lib/rocblas/4.4.1/library"
estimate: {cpu: 1m, serial: 1m, disk: 4G}
