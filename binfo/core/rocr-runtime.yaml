description: The HSA runtime and its interface to the kernel driver
license: NCSA AND MIT
source:
  git: https://github.com/ROCm/ROCR-Runtime
  rev: "{{ release.tag }}"
depends: [llvm, device-libs, rocprofiler-register]
host: [gcc, pkg-config, xxd, libelf, libdrm, libnuma]
build:
  system: cmake
  options:
    BUILD_SHARED_LIBS: ON
  memory_per_job: 700M
estimate: {cpu: 120s, serial: 5s, disk: 50M}
tests:
  - name: the library loads and explains a status
    run:
      - cc "$STACK_DIR/binfo/smoke/rocr-runtime.c" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhsa-runtime64 -o hsa
      - ./hsa | grep HSA_STATUS_ERROR_NOT_INITIALIZED
  - name: the runtime starts
    needs_gpu: true
    run:
      - cc "$STACK_DIR/binfo/smoke/rocr-runtime.c" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhsa-runtime64 -o hsa
      - ./hsa start
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-systems", subdir: projects/rocr-runtime, submodules: false}
  rocm-6.4-debian:
    source:
      debian: {source: rocr-runtime, version: 6.4.3+dfsg-5, file: rocr-runtime_6.4.3+dfsg.orig.tar.xz}
      sha256: 1a19936c406071cd3e8868ef5263415568327137c96bcbb9452af331a9dfe46f
    depends: [llvm, device-libs]
    build:
      options:
        CMAKE_DISABLE_FIND_PACKAGE_rocprofiler-register: ON   # or the host's would be linked
