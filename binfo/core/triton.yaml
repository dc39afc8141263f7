description: The kernel language and compiler behind torch.compile
license: MIT
source:   # 3.5.1, as PyTorch 2.9.1 pins it
  git: https://github.com/triton-lang/triton
  rev: bfeb066872bc1e8b2d2bc0a3b295b99dd77206e7
depends: [triton-llvm, clr]
host: ["gcc>=9", zlib, python-headers]
python:
  build: [pybind11==2.13.6, setuptools==75.8.2, wheel==0.45.1]
build:
  system: python
  env:
    TRITON_WHEEL_VERSION_SUFFIX: "+rocm{{ release.version }}"
    TRITON_OFFLINE_BUILD: 1   # or setup.py downloads LLVM, googletest and NVIDIA's tools
    TRITON_BUILD_PROTON: OFF   # the profiler needs NVIDIA's CUPTI headers
    TRITON_BUILD_WITH_CCACHE: OFF
    TRITON_HOME: "{{ build_dir }}"
    TRITON_PARALLEL_LINK_JOBS: 2
    LLVM_SYSPATH: "{{ sysroot }}/lib/triton-llvm"
    # ROCm's LLVM is in the sysroot too, and its LLD would be found first. The wheel is packed
    # from the build tree, whose run paths would lead into the sysroot.
    TRITON_APPEND_CMAKE_ARGS: >-
      '-DLLVM_DIR={{ sysroot }}/lib/triton-llvm/lib/cmake/llvm'
      '-DLLD_DIR={{ sysroot }}/lib/triton-llvm/lib/cmake/lld'
      -DCMAKE_SKIP_RPATH=ON
    CXXFLAGS: -w   # Triton appends -Werror, which GCC's false alarms trip
  before:
    configure:
      - |
        grep -qx 7d5de3033187c8a3bb4d2e322f5462cdaf49808f "$SRC_DIR/cmake/llvm-hash.txt" ||
          { echo "This Triton needs LLVM $(cat "$SRC_DIR/cmake/llvm-hash.txt"); pin that in triton-llvm and here." >&2; exit 1; }
  memory_per_job: 3G
estimate: {cpu: 2h, serial: 6m, disk: 10G}
tests:
  - name: a kernel compiles to an AMD code object
    run:
      - TRITON_HOME=$PWD python "$STACK_DIR/binfo/smoke/triton-compile.py"
