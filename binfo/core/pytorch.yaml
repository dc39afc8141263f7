description: Tensors and neural networks, for AMD GPUs and the CPU
license: BSD-3-Clause
note: >-
  {%- set tuned = gpus_of('composable_kernel') | select('in', ['gfx90a', 'gfx942', 'gfx950']) | list -%}
  {%- set unknown = gpus | select('in', ['gfx1010', 'gfx1012', 'gfx1153']) | list -%}
  {%- set off = [
  not has('aotriton') and 'flash and memory-efficient attention (no aotriton)',
  not tuned and 'composable_kernel matrix products (no kernels for these GPUs)',
  tuned and unknown and 'composable_kernel matrix products (they do not compile for ' ~ unknown | join(', ') ~ ')',
  not has('rccl') and 'the nccl backend of torch.distributed (no rccl)',
  not has('magma') and 'linear algebra that hipSOLVER lacks (no magma)'] | select | list -%}
  {{ 'Switched off: ' ~ off | join('; ') ~ '.' if off else omit }}
source:
  git: https://github.com/pytorch/pytorch
  rev: v2.9.1
depends:
  - "{{ release.blas }}"
  - clr
  - rocm-core
  - rocm-smi
  - roctracer
  - rocprim
  - hipcub
  - rocthrust
  - rocrand
  - hiprand
  - hipfft
  - rocblas
  - hipblas
  - hipblaslt
  - hipsparse
  - rocsolver
  - hipsolver
  - miopen
# PyTorch compiles its own copy of composable_kernel; the package only says where that has kernels.
optional: [aotriton, composable_kernel, magma, rccl]
gpus:
  # Those of rocBLAS. For any other, PyTorch would build, and fail at its first matrix product.
  supported: [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1010, gfx1012, gfx1030, gfx1100, gfx1101, gfx1102, gfx1151, gfx1200, gfx1201]
  kernels: [lib/python*/site-packages/torch/lib/libtorch_hip.so]
host: ["gcc>=9.3", libnuma, libdrm, python-headers]
python:
  build: [packaging==25.0, pyyaml==6.0.2, six==1.17.0, wheel==0.45.1]
  run:
    - filelock==3.19.1
    - fsspec==2025.9.0
    - jinja2==3.1.6
    - markupsafe==3.0.2
    - mpmath==1.3.0
    - networkx==3.5
    - numpy==2.2.6
    - setuptools==75.8.2
    - sympy==1.14.0
    - typing-extensions==4.15.0
build:
  system: python
  incremental: true   # the compiled part is CMake's and Ninja's, which do track headers
  env:
    PYTORCH_BUILD_VERSION: "2.9.1+rocm{{ release.version }}"
    PYTORCH_BUILD_NUMBER: 1   # setup.py insists on it; a higher one adds .postN
    PYTORCH_ROCM_ARCH: "{{ gpus | join(';') }}"
    USE_ROCM: 1
    USE_CUDA: 0   # otherwise setup.py clones NCCL
    USE_XPU: 0
    USE_NVSHMEM: 0
    USE_MPI: 0   # or the host's would be linked
    USE_NNPACK: 0   # its CMake files download Python modules
    USE_CCACHE: 0   # whether ccache is used is the workspace's choice
    BUILD_TEST: 0
    BLAS: "{{ {'openblas': 'OpenBLAS', 'mkl': 'MKL'}[release.blas] }}"
    OpenBLAS_HOME: "{{ sysroot if has('openblas') else omit }}"
    INTEL_MKL_DIR: "{{ sysroot if has('mkl') else omit }}"
    ROCM_SOURCE_DIR: "{{ sysroot }}"   # the profiler otherwise takes roctracer's headers from /opt/rocm
    USE_NCCL: "{{ has('rccl') | int }}"
    USE_MAGMA: "{{ has('magma') | int }}"
    MAGMA_HOME: "{{ sysroot }}"
    USE_FLASH_ATTENTION: "{{ has('aotriton') | int }}"
    USE_MEM_EFF_ATTENTION: "{{ has('aotriton') | int }}"
    # Without this a prebuilt aotriton is downloaded. With it, the folder is copied into the wheel.
    AOTRITON_INSTALLED_PREFIX: "{{ sysroot ~ '/lib/aotriton' if has('aotriton') else omit }}"
    # CMake adds a run path for each linked folder that the compiler does not search by itself,
    # which would leave one into the sysroot.
    LIBRARY_PATH: "{{ sysroot ~ '/lib/aotriton/lib' if has('aotriton') else omit }}"
    LD_LIBRARY_PATH: "{{ sysroot ~ '/lib/aotriton/lib' if has('aotriton') else omit }}"
    # The kernels are for CDNA 2 and later, but are compiled for every GPU in the list, and for
    # one that they do not know, CK_BUFFER_RESOURCE_3RD_DWORD is undeclared.
    USE_ROCM_CK_GEMM: >-
      {{ 1 if gpus_of('composable_kernel') | select('in', ['gfx90a', 'gfx942', 'gfx950']) | list
      and not gpus | select('in', ['gfx1010', 'gfx1012', 'gfx1153']) | list else 0 }}
    USE_ROCM_CK_SDPA: 0
    USE_FBGEMM_GENAI: 0   # for gfx942 only, with an LLVM option that later PyTorch drops for ROCm 7.2
    CMAKE_PROJECT_Torch_INCLUDE: "{{ build_dir }}/link-smi.cmake"
    # FindOpenMP.cmake would take LLVM's libomp in place of GCC's, and leave a run path into the sysroot.
    CMAKE_IGNORE_PREFIX_PATH: "{{ sysroot }}/lib/llvm"
    # FBGEMM adds -Werror, which GCC's own AVX-512 headers trip. Clang does not know two of these names.
    CXXFLAGS: -Wno-error=maybe-uninitialized -Wno-error=uninitialized -Wno-error=restrict -Wno-unknown-warning-option
  before:
    configure:
      # Each run of hipify puts another hip/ before a header that a comment names, so that file
      # would be recompiled by every build.
      - |
        module=$SRC_DIR/torch/csrc/cuda/Module.cpp
        if grep -q '//.*driver_types[.]h' "$module"; then sed -i '\|//|s/driver_types[.]h/driver_types/' "$module"; fi
      - (cd "$SRC_DIR" && python tools/amd_build/build_amd.py > "$BUILD_DIR/hipify.log")
      # libtorch_hip calls rsmi_init but does not link its library, so that without RCCL, which
      # happens to load it, `import torch` fails with "undefined symbol: rsmi_init".
      - |
        test -e link-smi.cmake ||
          echo 'cmake_language(DEFER CALL target_link_libraries torch_hip PRIVATE rocm_smi64)' > link-smi.cmake
    build:
      # setuptools packs whatever an earlier build left here, deleted modules too.
      - rm -rf "$SRC_DIR"/build/{lib,bdist}.*
  memory_per_job: 3G
estimate: {cpu: 8h, cpu_per_gpu: 4h, serial: 15m, disk: 20G}
tests:
  - name: a small network trains on the CPU
    run:
      - python -c 'import torch; assert torch.version.hip and torch.__version__.endswith("+rocm{{ release.version }}"), torch.__version__'
      - python "$STACK_DIR/binfo/smoke/pytorch-train.py" cpu
  - name: a small network trains on the GPU
    needs_gpu: true
    run:
      - python "$STACK_DIR/binfo/smoke/pytorch-train.py" cuda
releases:
  rocm-7.2.3:
    gpus:
      supported: [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1010, gfx1012, gfx1030, "gfx110[0-3]", gfx1150, gfx1151, gfx1200, gfx1201]
  # Debian serves too few of ROCm's libraries, so this one is hipified but compiled for the CPU.
  rocm-6.4-debian:
    description: Tensors and neural networks, for the CPU only
    note: >-
      This PyTorch has no GPU code, and is compiled without optimisation. It proves the build, and
      is too slow for real work.
    source:
      debian: {source: pytorch, version: 2.6.0+dfsg-7, file: pytorch_2.6.0+dfsg.orig.tar.xz}
      sha256: 099a9601bc40d67656e75735c44abedb0fbe92d08817852ab7472eebb7e6ddff
    extra_sources:
      debian:   # for pocketfft and Kineto's headers
        debian: {source: pytorch, version: 2.6.0+dfsg-7, file: pytorch_2.6.0+dfsg-7.debian.tar.xz}
        sha256: 3290d4e5168b6e44191882213f61ad41c134a912fe11a44364c2e74f81f68af0
      cpu: {path: binfo/files/pytorch-cpu}
    depends: []
    optional: []
    gpus: null
    host: [clang-19, lld-19, python-headers, cpuinfo, eigen, flatbuffers, flatc, fp16, libfmt, libopenblas, nlohmann-json, onnx, protobuf, protoc, sleef]
    python:
      build: [packaging==25.0, pybind11==2.13.6, pyyaml==6.0.2, six==1.17.0, wheel==0.45.1]
      run:
        - filelock==3.19.1
        - fsspec==2025.9.0
        - jinja2==3.1.6
        - markupsafe==3.0.2
        - mpmath==1.3.0
        - networkx==3.5
        - numpy==2.2.6
        - setuptools==75.8.2
        - sympy==1.13.1   # the wheel requires exactly this one
        - typing-extensions==4.15.0
    build:
      env:
        PYTORCH_BUILD_VERSION: 2.6.0+cpu
        CC: clang-19
        CXX: clang++-19
        CMAKE_PROJECT_Torch_INCLUDE: "{{ extra.cpu }}/quick.cmake"
        BLAS: OpenBLAS
        ONNX_NAMESPACE: onnx
        USE_SYSTEM_LIBS: 1
        USE_PER_OPERATOR_HEADERS: 0   # they could not be precompiled
        USE_ROCM: 0
        USE_DISTRIBUTED: 0
        USE_FBGEMM: 0
        USE_ITT: 0
        USE_KINETO: 0
        USE_MKLDNN: 0
        USE_NUMA: 0
        USE_OPENMP: 0
        USE_PYTORCH_QNNPACK: 0
        USE_XNNPACK: 0
        PYTORCH_ROCM_ARCH: null
        ROCM_SOURCE_DIR: null
        OpenBLAS_HOME: null
        INTEL_MKL_DIR: null
        MAGMA_HOME: null
        AOTRITON_INSTALLED_PREFIX: null
        LIBRARY_PATH: null
        LD_LIBRARY_PATH: null
        USE_NCCL: 0
        USE_MAGMA: 0
        USE_FLASH_ATTENTION: 0
        USE_MEM_EFF_ATTENTION: 0
        USE_ROCM_CK_GEMM: null
        CMAKE_IGNORE_PREFIX_PATH: null
        CXXFLAGS: null
      before:
        configure:
          - bash -e "{{ extra.cpu }}/prepare.sh" "{{ extra.debian }}"
      memory_per_job: 2G
    estimate: {cpu: 42m, cpu_per_gpu: null, serial: 2m, disk: 2.5G}
    tests:
      - name: a small network trains on the CPU
        run:
          - python -c 'import torch; assert torch.version.hip is None and torch.__version__ == "2.6.0+cpu", torch.__version__'
          - python "$STACK_DIR/binfo/smoke/pytorch-train.py" cpu
  rocm-6.4-trixie:
    description: Tensors and neural networks, for AMD GPUs and the CPU
    note: >-
      {{ 'Compiled with little optimisation, so it is too slow for real work. ' if release.optimise | lower == 'false' else '' -}}
      Switched off: flash and memory-efficient attention, composable_kernel, MAGMA, torch.distributed,
      the Kineto profiler, oneDNN and the quantised CPU operators.
    extra_sources:
      rocm: {path: binfo/files/pytorch-rocm}
    depends: [clr, rocm-core, roctracer, rocprim, hipcub, rocthrust, rocrand, hiprand, hipfft, rocblas, hipblas, hipblaslt, hipsparse, rocsolver, hipsolver, miopen]
    gpus:   # those of rocBLAS
      supported: [gfx900, gfx906, gfx908, gfx90a, gfx1010, gfx1030, "gfx110[0-2]"]
      kernels: [lib/python*/site-packages/torch/lib/libtorch_hip.so]
    host: [clang-19, lld-19, libomp-19, python-headers, cpuinfo, eigen, flatbuffers, flatc, fp16, libfmt, libopenblas-openmp, nlohmann-json, onnx, protobuf, protoc, sleef]
    python:
      run:
        - filelock==3.19.1
        - fsspec==2025.9.0
        - jinja2==3.1.6
        - markupsafe==3.0.2
        - mpmath==1.3.0
        - networkx==3.5
        - ninja==1.13.2   # torch.utils.cpp_extension runs it
        - numpy==2.2.6
        - setuptools==75.8.2
        - sympy==1.13.1   # the wheel requires exactly this one
        - typing-extensions==4.15.0
    build:
      env:
        PYTORCH_BUILD_VERSION: "2.6.0+rocm{{ release.version }}"
        PYTORCH_ROCM_ARCH: "{{ gpus | join(';') }}"
        ROCM_SOURCE_DIR: "{{ sysroot }}"
        USE_ROCM: 1
        USE_OPENMP: 1
        USE_PER_OPERATOR_HEADERS: "{{ 0 if release.optimise | lower == 'false' else 1 }}"
        CMAKE_PROJECT_Torch_INCLUDE: >-
          {{ extra.rocm }}/common.cmake;
          {%- if release.optimise | lower == 'false' -%}
          {{ extra.cpu }}/quick.cmake;{{ extra.rocm }}/quick.cmake
          {%- else -%}
          {{ extra.rocm }}/optimised.cmake
          {%- endif %}
    estimate: {cpu: 4h, cpu_per_gpu: 3h, serial: 5m, disk: 8G}
    tests:
      - name: it is built for ROCm and the chosen GPUs, with OpenMP
        run:
          - python "$STACK_DIR/binfo/smoke/pytorch-build.py" "2.6.0+rocm{{ release.version }}" {{ gpus | join(' ') }}
      - name: a small network trains on the CPU
        run:
          - python "$STACK_DIR/binfo/smoke/pytorch-train.py" cpu
      - name: a HIP extension compiles and loads
        run:
          - python "$STACK_DIR/binfo/smoke/pytorch-extension.py" cpu
          - bash "$STACK_DIR/binfo/smoke/holds-code.sh" twice.so {{ gpus | join(' ') }}
      - name: a small network trains on the GPU
        needs_gpu: true
        run:
          - python "$STACK_DIR/binfo/smoke/pytorch-train.py" cuda
      - name: a HIP extension gives the right result
        needs_gpu: true
        run:
          - python "$STACK_DIR/binfo/smoke/pytorch-extension.py" cuda
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      LoadHIP.cmake and the run-time requirements at 2.9.1; CMakeLists.txt, Dependencies.cmake,
      aotriton.cmake and build_pytorch_libs.py from copies of about that version; build_amd.py,
      setup_helpers/cmake.py and the BLAS and MAGMA modules at 2.6.0.
  rocm-7.2.3:
    level: checked
    note: >-
      The same files as for rocm-6.4.3. PyTorch 2.9.1 is older than ROCm 7.2, and AMD builds its
      own wheels for that from a fork.
  rocm-6.4-debian:
    level: built
    note: >-
      PyTorch 2.6.0, hipified, then built for the CPU by Debian's clang 19 at -O0. It has no GPU code.
      Also without AVX kernels, OpenMP, torch.distributed, Kineto, oneDNN, FBGEMM, QNNPACK and XNNPACK.
      A small network trained in the SDK and, from the wheel, in a fresh venv.
