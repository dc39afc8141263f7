description: Tuned convolution and matrix kernels for CDNA, which MIOpen links
license: MIT
source:
  git: https://github.com/ROCm/composable_kernel
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake]
gpus:
  # For other GPUs the build succeeds but leaves out libraries that MIOpen links: gfx908 gets no
  # device_mha_operations, and RDNA few kernels of any kind.
  supported: [gfx90a, gfx942]
  kernels:
    - lib/libdevice_conv_operations.a
    - lib/libdevice_gemm_operations.a
    - lib/libdevice_mha_operations.a
    - lib/libdevice_other_operations.a
    - lib/libdevice_reduction_operations.a
host: [git]
build:
  system: cmake
  mirror: true
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    CMAKE_HIP_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    CMAKE_HIP_ARCHITECTURES: "{{ gpus | join(';') }}"
    GPU_TARGETS: "{{ gpus | join(';') }}"
    Python3_EXECUTABLE: "{{ python }}"
    BUILD_DEV: OFF
    BUILD_TESTING: OFF   # would download googletest
  env:
    CXXFLAGS: -w   # it adds -Werror, which the headers of a newer host would trip
  before:
    configure:
      # No option leaves out the examples and the profiler, which add gigabytes that nothing here uses.
      - |
        for folder in example profiler; do
          grep -q "# no $folder" "$SRC_DIR/CMakeLists.txt" && continue   # a new file time would reconfigure
          sed -i "s/add_subdirectory($folder)/# no $folder/" "$SRC_DIR/CMakeLists.txt"
          grep -q "# no $folder" "$SRC_DIR/CMakeLists.txt" || { echo "CMakeLists.txt adds $folder in an unknown way" >&2; exit 1; }
        done
  memory_per_job: 4G
estimate: {cpu: 10h, cpu_per_gpu: 30h, serial: 30m, disk: 20G}
tests:
  - name: the convolution library has kernels to offer
    run:
      - '"$ROCM_PATH/lib/llvm/bin/llvm-nm" --defined-only "$ROCM_PATH/lib/libdevice_conv_operations.a" | grep -c add_device_grouped_conv2d_fwd_xdl'
      - test -f "$ROCM_PATH/lib/cmake/composable_kernel/composable_kerneldevice_conv_operationsTargets.cmake"
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt at 00f11e8, from between 6.4 and 7.0; the libraries that MIOpen 3.4.0 links;
      Gentoo's recipe for 6.4.3.
  rocm-7.2.3:
    level: checked
    note: >-
      A later list of instances (rocm-libraries 075523c), TheRock's options, and Gentoo's recipe and
      patches for 7.2.0, whose list of GPUs this follows.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/composablekernel, submodules: false}
    gpus:
      supported: [gfx908, gfx90a, gfx942, gfx950]
      kernels: [lib/libdevice_conv_operations.a]
    build:
      mirror: false
      before: null
      options:
        MIOPEN_REQ_LIBS_ONLY: ON   # only convolutions; also leaves out the examples and the profiler
    estimate: {cpu: 5h, cpu_per_gpu: 15h, serial: 30m, disk: 10G}
