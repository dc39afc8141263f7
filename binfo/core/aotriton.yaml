description: Flash and memory-efficient attention kernels for PyTorch
license: MIT
source:   # 0.11b, as PyTorch 2.9.1 pins it
  git: https://github.com/ROCm/aotriton
  rev: 972223c501ffc22068bb035ac5d64cf54318d895
depends: [clr, triton]
# PyTorch copies all of `lib` and `include` from aotriton's prefix into its wheel.
home: lib/aotriton
gpus:   # the kernels are in a compressed format of aotriton's own, so the last step checks them
  supported: [gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1102, gfx1150, gfx1151, gfx1200, gfx1201]
host: ["gcc>=11.4", pkg-config, liblzma]
python:
  build:
    - filelock==3.19.1
    - numpy==2.2.6
    - packaging==25.0
    - pandas==2.3.3
    - python-dateutil==2.9.0.post0
    - pytz==2025.2
    - pyyaml==6.0.2
    - setuptools==75.8.2
    - six==1.17.0
    - tzdata==2025.2
build:
  system: cmake
  options:
    CMAKE_INSTALL_PREFIX: "{{ prefix }}/lib/aotriton"
    CMAKE_INSTALL_RPATH: $ORIGIN/../..
    AOTRITON_TARGET_ARCH: "{{ gpus | join(';') }}"
    AOTRITON_NO_PYTHON: ON   # the bindings need PyTorch, which needs this
    AOTRITON_GPU_BUILD_TIMEOUT: 0   # on a busy machine, kernels would be dropped without a word
    AOTRITON_INHERIT_SYSTEM_SITE_TRITON: ON   # its own copy would download a third LLVM
    Python3_EXECUTABLE: "{{ python }}"
  env:
    AOTRITON_CI_SUPPLIED_SHA1: 972223c501ffc22068bb035ac5d64cf54318d895
    TRITON_HOME: "{{ build_dir }}"
  before:
    configure:
      # The virtual environment that aotriton makes sees the host's packages, not the build's:
      # "triton is not available in the virtual environment".
      - python -m venv --without-pip venv
      - python -c 'import sys; print(*filter(None, sys.path), sep="\n")' > venv/lib/python{{ python_version }}/site-packages/build.pth
  after:
    install:
      - |
        for gpu in {{ gpus | join(' ') }}; do
          case $gpu in gfx11*) family=gfx11xx ;; gfx120*) family=gfx120x ;; *) family=$gpu ;; esac
          find "$DESTDIR{{ prefix }}/lib/aotriton/lib/aotriton.images/amd-$family" -name '*.aks2' -print -quit | grep -q . ||
            { echo "aotriton installed no kernels for $gpu" >&2; exit 1; }
        done
  memory_per_job: 2G
estimate: {cpu: 1h, cpu_per_gpu: 25h, serial: 20m, disk: 30G}
tests:
  - name: the library loads
    run:
      - python -c 'import ctypes, os; ctypes.CDLL(os.environ["ROCM_PATH"] + "/lib/aotriton/lib/libaotriton_v2.so")'
