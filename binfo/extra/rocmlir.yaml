description: The generator of matrix and convolution kernels that MIGraphX links
license: Apache-2.0 WITH LLVM-exception
only: [rocm-7.2.3]
source:   # holds its own copy of LLVM; a tag for 7.2.3 is not known to exist
  git: https://github.com/ROCm/rocMLIR
  rev: rocm-7.2.0
depends: [clr, rocm-cmake]
host: [gcc]
python:
  build: [pybind11==2.13.6]
build:
  system: cmake
  options:
    CMAKE_C_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang"
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    ROCM_PATH: "{{ sysroot }}"
    BUILD_FAT_LIBROCKCOMPILER: ON
    MLIR_ENABLE_ROCM_RUNNER: OFF
    LLVM_INCLUDE_TESTS: OFF
    LLVM_APPEND_VC_REV: OFF
    Python3_EXECUTABLE: "{{ python }}"
  memory_per_job: 2G
estimate: {cpu: 8h, serial: 8m, disk: 8G}
tests:
  - name: the library holds the interface that MIGraphX calls
    run:
      - nm --defined-only "$ROCM_PATH/lib/librockCompiler.a" 2>/dev/null | grep ' T mlirMIGraphXAddBackendPipeline'
labels:
  rocm-7.2.3:
    level: checked
    note: >-
      The top CMakeLists.txt, llvm-project.cmake and rocmlir-lib's CMakeLists.txt, from commits that
      are probably older than this tag, and other projects' recipes. mlir/CMakeLists.txt was not seen.
