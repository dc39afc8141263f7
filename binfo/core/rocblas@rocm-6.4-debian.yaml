inherit: [hip-library, rocblas]
note: Built without Tensile, which Debian does not serve, so matrix products use rocBLAS's slower source kernels.
source:
  debian: {source: rocblas, version: 6.4.4-4, file: rocblas_6.4.4.orig.tar.gz}
  sha256: bc374b57579fa8458132f73d9a152517af63b9f411a2176b72829f4a1d6021c1
gpus:
  supported: [llvm-19-gpus]
  kernels: [lib/librocblas.so.*]
host: [git]
build:
  options:
    GPU_TARGETS: "{{ gpus | join(';') }}"
    ROCM_PATH: "{{ sysroot }}"
    Python3_EXECUTABLE: "{{ python }}"
    BUILD_WITH_HIPBLASLT: OFF
    BUILD_WITH_TENSILE: OFF
    BUILD_WITH_ROCTX: OFF
    CMAKE_CXX_FLAGS_RELEASE: -O1 -DNDEBUG   # the large kernels compile sooner
  memory_per_job: 2G
estimate: {cpu: 8m, cpu_per_gpu: 12m, serial: 2m, disk: 250M}
