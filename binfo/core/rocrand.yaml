description: Random number generators for HIP
license: MIT
inherit: [hip-library]
source:
  git: https://github.com/ROCm/rocRAND
  rev: "{{ release.tag }}"
gpus:
  kernels: [lib/librocrand.so.*]
build:
  options:
    GPU_TARGETS: "{{ gpus | join(';') }}"
    BUILD_TEST: OFF
    BUILD_BENCHMARK: OFF
    CMAKE_INSTALL_RPATH_USE_LINK_PATH: OFF   # rocRAND turns it on, which leaves a run path into the sysroot
  targets: [rocrand]   # the rest are table generators, which are not installed
  memory_per_job: 1G
estimate: {cpu: 2m, cpu_per_gpu: 5m, serial: 6m, disk: 120M}
tests:
  - name: the library loads and holds its Sobol table
    compile: true
    run: [./smoke]
  - name: the library holds code for the chosen GPUs
    run:
      - bash "$STACK_DIR/binfo/smoke/holds-code.sh" "$ROCM_PATH/lib/librocrand.so" {{ gpus | join(' ') }}
  - name: the GPU draws the same numbers as the host
    needs_gpu: true
    compile: true
    run: [./smoke gpu]
releases:
  rocm-7.2.3:
    source: {repository: rocm-libraries, subdir: projects/rocrand}
  rocm-6.4-debian:
    source:
      debian: {source: rocrand, version: 6.4.3-1, file: rocrand_6.4.3.orig.tar.gz}
      archive: https://github.com/ROCm/rocRAND/archive/refs/tags/rocm-6.4.3.tar.gz
      sha256: 6d174b679c1829e1740d8cb2a59bb43b7a34bd42e9234026860762ead90cccf9
    gpus:
      supported: [llvm-19-gpus]
  rocm-6.4-trixie:
    prebuilt:
      - debian: {binary: librocrand1, version: 6.4.3-1}
        sha256: 94cd9fe750e99453154384affbe25f97021d0891a459fe665e5c36e9875384e8
      - debian: {binary: librocrand-dev, version: 6.4.3-1}
        sha256: 73ca24c9c9bdcf2bbf16b07cf3bacbab185ee46ebe862d80369fe5de864e5489
