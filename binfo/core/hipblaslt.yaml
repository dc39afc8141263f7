description: Matrix multiplication with fused epilogues
license: MIT
note: >-
  {{ 'Generating the kernels for gfx942 has taken up to 70 GB of memory, and fewer jobs help little.'
  if 'gfx942' in gpus else omit }}
source:
  git: https://github.com/ROCm/hipBLASLt
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake, hipblas-common, msgpack, rocm-smi, roctracer]
gpus:
  supported: [gfx908, gfx90a, gfx942, gfx1100, gfx1101, gfx1200, gfx1201]
  otherwise: gfx1100   # PyTorch cannot be built without the library, but avoids it on other GPUs
  kernels: ["lib/hipblaslt/library/TensileLibrary_*{gpu}*.co", "lib/hipblaslt/library/extop_{gpu}*.co"]
host: [git]
python:
  build: [joblib==1.4.2, msgpack==1.1.0, packaging==25.0, pip==25.2, pyyaml==6.0.2, setuptools==75.8.2, wheel==0.45.1]
build:
  system: cmake
  mirror: true   # pip builds TensileLite in its source folder
  incremental: false   # the rule that generates kernels names no inputs, so edits would be missed
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/amdclang++"   # TensileLite refuses other names
    AMDGPU_TARGETS: "{{ gpus | join(';') }}"
    Python_EXECUTABLE: "{{ python }}"
    Tensile_CPU_THREADS: "{{ jobs }}"   # or it starts a worker for each core
  env:
    PATH: "{{ sysroot }}/lib/llvm/bin"   # for clang-offload-bundler
    # CMake makes a virtual environment and runs pip in it. These make that offline, on the packages pinned above.
    PYTHONPATH: "{{ build_dir }}/python-packages"
    PIP_NO_INDEX: 1
    PIP_NO_DEPS: 1   # the rest of requirements.txt is optional JSON libraries
    PIP_NO_BUILD_ISOLATION: 0   # pip reads this one inverted
  before:
    configure:
      - ln -sfn "$(python -c 'import joblib, pathlib; print(pathlib.Path(joblib.__file__).resolve().parents[1])')" python-packages
      # Debian's Python cannot put pip into a new environment without python3-venv.
      - sed -i 's/-m venv \$/-m venv --without-pip $/' "$SRC_DIR/cmake/virtualenv.cmake"
      - grep -q -e --without-pip "$SRC_DIR/cmake/virtualenv.cmake" || { echo "virtualenv.cmake makes its environment in an unknown way" >&2; exit 1; }
      # TensileLite prefers a compiler under /opt/rocm to the one in PATH.
      - sed -i "s|/opt/rocm|$SYSROOT|" "$SRC_DIR/tensilelite/Tensile/Utilities/Toolchain.py"
  memory: 8G
  memory_per_job: 4G
estimate: {cpu: 30m, cpu_per_gpu: 3h, serial: 20m, disk: 40G}
tests:
  - name: the library loads and checks a matrix layout
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hipblaslt.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhipblaslt -lamdhip64 -o smoke
      - ./smoke
  - name: a matrix product is right, if there are kernels for the GPU
    needs_gpu: true
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hipblaslt.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhipblaslt -lamdhip64 -o smoke
      - ./smoke {{ gpus | join(' ') }}
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt from a fork of 0.12.1, this release's version; virtualenv.cmake,
      TensileConfig.cmake, Toolchain.py and setup.py from nearby commits (0d2e49c, 04bf8a9, 0aa07da,
      af21396); Gentoo's recipe for 6.4.3. gfx1151 is left out because its kernels could not be
      confirmed.
  rocm-7.2.3:
    level: checked
    note: >-
      Later copies of CMakeLists.txt, device-library/CMakeLists.txt and the list of GPUs (rocm-libraries
      000f79f, 0223f6c, 03dd1a6); the options, GPUs and nanobind commit in Gentoo's recipe for 7.2.0.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/hipblaslt, paths: [shared/origami], submodules: false}
    extra_sources:
      nanobind: {git: "https://github.com/wjakob/nanobind", rev: 9b3afa9dbdc23641daf26fadef7743e7127ff92f}   # 2.6.1, as rocisa pins it
    gpus:
      supported: [gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1103, gfx1150, gfx1151, gfx1200, gfx1201]
    host: [git, python-headers]
    python:
      build: [joblib==1.4.2, msgpack==1.1.0, packaging==25.0, pyyaml==6.0.2, setuptools==75.8.2]
    build:
      mirror: false
      before: null
      options:
        AMDGPU_TARGETS: null
        Tensile_CPU_THREADS: null
        CMAKE_C_COMPILER: "{{ sysroot }}/lib/llvm/bin/amdclang"
        GPU_TARGETS: "{{ gpus | join(';') }}"
        Python3_EXECUTABLE: "{{ python }}"
        TENSILELITE_BUILD_PARALLEL_LEVEL: "{{ jobs }}"
        HIPBLASLT_ENABLE_CLIENT: OFF
        HIPBLASLT_ENABLE_FETCH: OFF
        HIPBLASLT_ENABLE_ROCROLLER: OFF   # downloads several libraries
        FETCHCONTENT_SOURCE_DIR_NANOBIND: "{{ extra.nanobind }}"
      env:
        PYTHONPATH: null
        PIP_NO_INDEX: null
        PIP_NO_DEPS: null
        PIP_NO_BUILD_ISOLATION: null
  rocm-6.4-trixie:
    source: null   # Debian does not serve it
    build: null
    estimate: {cpu: 20s, cpu_per_gpu: null, serial: 20s, disk: 700M}
    prebuilt:
      - debian: {binary: libhipblaslt1, version: 7.1.1+dfsg-4}
        sha256: 05159cd3ce6c5c3914c46a1cafd2be4d288b9ae5e7cda87de1beaff3c0c00542
      - debian: {binary: libhipblaslt-dev, version: 7.1.1+dfsg-4}
        sha256: 8b6be908ffaf14e5825b85a8ff6156bf85c75128c5992f52e542dea346904bb7
    note: null
    depends: [clr, hipblas-common]
    gpus:
      supported: [gfx908, gfx90a, "gfx110[0-2]"]
    host: []
    python: null
    # The library otherwise falls back to /opt/rocm.
    exports:
      HIPBLASLT_TENSILE_LIBPATH: "{{ prefix }}/lib/hipblaslt/library"
      HIPBLASLT_EXT_OP_LIBRARY_PATH: "{{ prefix }}/lib/hipblaslt/library/hipblasltExtOpLibrary.dat"
