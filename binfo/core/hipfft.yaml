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
  rocm-6.4-trixie:
    source:
      debian: {source: hipfft, version: 6.4.3-2, file: hipfft_6.4.3.orig.tar.gz}
      sha256: 3850864e40005c2a9ea7aa17680235137837b3eea544a32895639a7be160e631
    prebuilt:
      - debian: {binary: libhipfft0, version: 6.4.3-2}
        sha256: 4957d67072077223fb19eabfa7b4840963d5c131d20e454bdd78ad5d33d7b7bb
      - debian: {binary: libhipfft-dev, version: 6.4.3-2}
        sha256: c80918d5fb721606dea0a752f57bba8c4fe2c336b56c2ee7c92d001d958eb37c
