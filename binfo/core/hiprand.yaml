description: The cuRAND-like interface to rocRAND
license: MIT
source:
  git: https://github.com/ROCm/hipRAND
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake, rocrand]
host: [git]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    GPU_TARGETS: "{{ gpus | join(';') }}"   # it has no kernels, but is compiled as HIP
    BUILD_TEST: OFF
    BUILD_FORTRAN_WRAPPER: OFF
    CMAKE_INSTALL_RPATH_USE_LINK_PATH: OFF   # or a run path into the sysroot is left
  memory_per_job: 1G
estimate: {cpu: 20s, cpu_per_gpu: 10s, serial: 20s, disk: 20M}
tests:
  - name: the library reaches rocRAND
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hiprand.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhiprand -lamdhip64 -o smoke
      - ./smoke
  - name: the GPU draws uniform numbers
    needs_gpu: true
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hiprand.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhiprand -lamdhip64 -o smoke
      - ./smoke gpu
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      An older cmake/Dependencies.cmake (15c4b07) and the CMakeLists.txt of hipRAND 3.1 (rocm-libraries
      036d9f9).
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt of hipRAND 3.1 (rocm-libraries 036d9f9), not at the tag.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/hiprand, submodules: false}
  rocm-6.4-trixie:
    source: null   # Debian does not serve it
    build: null
    estimate: {cpu: 1s, cpu_per_gpu: null, serial: 1s, disk: 1M}
    prebuilt:
      - debian: {binary: libhiprand1, version: 6.4.3-1}
        sha256: 06211886225fe5a7e0bd67c750157993a88967cac6c3a5680e3713729a1bf38d
      - debian: {binary: libhiprand-dev, version: 6.4.3-1}
        sha256: 17fe5f043cfecb5a8ee4f0509e3b2b0d2c8a90a34c5d2ba0dc6791d782ce745c
    host: []
