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
estimate: {cpu: 210s, serial: 5s, disk: 25M}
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
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMake files of Debian's repacked 6.4.3, which rocm-6.4-debian builds without rocprofiler-register.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt of libhsakmt and of the trap handler at rocm-systems 00350d3 and 0a753ca, not at the
      tag, and Gentoo's recipe for 7.2.0.
  rocm-6.4-debian:
    level: built
    note: >-
      Built with LLVM 19.1.7 (Debian's binary one, and this release's own), which lacks gfx950 and
      gfx1153. Its smoke tests passed, except the one that needs a GPU, which was not run.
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
