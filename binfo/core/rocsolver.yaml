description: LAPACK routines for HIP
license: BSD-2-Clause AND BSD-3-Clause
source:
  git: https://github.com/ROCm/rocSOLVER
  rev: "{{ release.tag }}"
# rocSPARSE is opened at run time, by the few routines that need it, so the two build side by side.
depends: [clr, rocm-cmake, rocprim, rocblas, fmt]
gpus:
  supported: [gfx900, gfx906, gfx908, gfx90a, gfx942, "gfx10*", "gfx11*", "gfx120*"]   # no gfx950, like rocBLAS
  kernels: [lib/librocsolver.so.*]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    AMDGPU_TARGETS: "{{ gpus | join(';') }}"   # rocSOLVER fills in a list of its own unless this name is set
    BUILD_WITH_SPARSE: OFF
    BUILD_TESTING: OFF
  memory_per_job: 4G
estimate: {cpu: 40m, cpu_per_gpu: 3h, serial: 20m, disk: 4G}
tests:
  - name: the library loads and checks its arguments
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/rocsolver.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lrocsolver -lrocblas -lamdhip64 -o smoke
      - ./smoke
  - name: a Cholesky factor is right
    needs_gpu: true
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/rocsolver.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lrocsolver -lrocblas -lamdhip64 -o smoke
      - ./smoke gpu
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt and those under library and common, of 6.4.3.
  rocm-7.2.3:
    level: checked
    note: >-
      A later CMakeLists.txt (rocSOLVER 3.34, rocm-libraries 01f0d69), and Gentoo's recipe for 7.2.0.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/rocsolver, submodules: false}
    gpus: {supported: null}
  rocm-6.4-trixie:
    source:
      debian: {source: rocsolver, version: 6.4.3-2, file: rocsolver_6.4.3.orig.tar.gz}
      sha256: 6c2c6019eaf49abb30fc54f09b3d755ebcfbbd30d9b71052aa13bb0cbc26d2bb
    prebuilt:
      - debian: {binary: librocsolver0, version: 6.4.3-2+b1}
        sha256: e3d28ea70903d1a0d0f68875ea4bf91f1957eeae1f961151e9ccf5452906b17d
      - debian: {binary: librocsolver-dev, version: 6.4.3-2+b1}
        sha256: 1fa5aadaa28087c4422af4af03734d5c9eaf7b61729b8910cdd1b9b1eb0d1448
    # It takes fmt from the host, as PyTorch does, so that PyTorch does not see two versions.
    depends: [clr, rocm-cmake, rocprim, rocblas]
    host: [libfmt]
    gpus:   # those of rocBLAS
      supported: [gfx900, gfx906, gfx908, gfx90a, gfx1010, gfx1030, "gfx110[0-2]"]
