description: The cuSPARSE-like interface to rocSPARSE
license: MIT
source:
  git: https://github.com/ROCm/hipSPARSE
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake, rocsparse]
host: [gfortran]   # its Fortran module cannot be switched off
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    BUILD_CLIENTS_BENCHMARKS: OFF
    BUILD_CLIENTS_SAMPLES: OFF
  memory_per_job: 500M
estimate: {cpu: 2m, serial: 20s, disk: 50M}
tests:
  - name: the library reaches rocSPARSE
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hipsparse.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhipsparse -lamdhip64 -o smoke
      - ./smoke
  - name: row indices compress to row offsets
    needs_gpu: true
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hipsparse.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhipsparse -lamdhip64 -o smoke
      - ./smoke gpu
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt, cmake/Dependencies.cmake and library/CMakeLists.txt of 6.4.3.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt of hipSPARSE 4.0.1 (rocm-libraries 00f01d2), and Gentoo's recipe for 7.2.0.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/hipsparse, submodules: false}
  rocm-6.4-trixie:
    source:
      debian: {source: hipsparse, version: 6.4.3-1, file: hipsparse_6.4.3.orig.tar.gz}
      sha256: 0ac06136778a25e7d38c69d831d169b85ad370d0ae1cd45deb5f63a43797244e
    prebuilt:
      - debian: {binary: libhipsparse1, version: 6.4.3-1}
        sha256: 942b935c6d8b1214397be04578b58c79d6fb084288a6e0242464db880580b7b8
      - debian: {binary: libhipsparse-dev, version: 6.4.3-1}
        sha256: d94595a14e1cce73a3ea76b826edcb9b3d855f8f9d431aa70c233c413b30eaed
    host: ["{{ omit if prebuilt else 'gfortran' }}"]
