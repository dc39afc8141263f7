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
