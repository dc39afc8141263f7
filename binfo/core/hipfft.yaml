description: The cuFFT-like interface to rocFFT
license: MIT
source:
  git: https://github.com/ROCm/hipFFT
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake, rocfft]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    GPU_TARGETS: "{{ gpus | join(';') }}"   # it has no kernels, but is compiled as HIP
    ROCM_PATH: "{{ sysroot }}"   # where it looks for FindHIP.cmake
    BUILD_CLIENTS: OFF
  memory_per_job: 1G
estimate: {cpu: 30s, cpu_per_gpu: 15s, serial: 30s, disk: 20M}
tests:
  - name: the library reaches rocFFT
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hipfft.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhipfft -lamdhip64 -o smoke
      - ./smoke
  - name: an impulse has a flat spectrum
    needs_gpu: true
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hipfft.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhipfft -lamdhip64 -o smoke
      - ./smoke gpu
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt, cmake/dependencies.cmake and library/CMakeLists.txt of 6.4.3.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt of hipFFT 1.0.21 (rocm-libraries 02d5598), not at the tag.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/hipfft, submodules: false}
