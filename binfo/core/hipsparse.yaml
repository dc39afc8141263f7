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
