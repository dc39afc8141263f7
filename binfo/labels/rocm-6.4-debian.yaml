# How far each recipe is proven in rocm-6.4-debian. The labels are model-labelled; docs/recipes.md explains the levels.
clr:
  level: built
  note: >-
    Built with LLVM 19.1.7 (Debian's binary one, and this release's own). hipcc and hiprtc made code for gfx1030 and
    gfx1100. Its smoke tests passed, except the one that needs a GPU, which was not run.
comgr:
  level: built
  note: >-
    Built with LLVM 19.1.7 (Debian's binary one, and this release's own), from the sources of ROCm 7.0.2. Its smoke
    tests passed.
device-libs:
  level: built
  note: >-
    Built with LLVM 19.1.7 (Debian's binary one, and this release's own), from the sources of ROCm 7.0.2. Its smoke
    tests passed.
ffmpeg:
  level: built
  note: Built with --enable-small. Its smoke tests passed.
hipblas-common:
  level: built
  note: Version 7.1.0. Its smoke tests passed.
hipcc:
  level: built
  note: Built from the sources of ROCm 7.0.2. Its smoke tests passed.
hipcub:
  level: built
  note: >-
    Installed, and compiled against for gfx1030 and gfx1100. Its smoke tests passed, except the one that needs a GPU,
    which was not run.
llvm:
  level: built
  note: >-
    Built at -O0, with GCC 12 and with clang 19 as the host compiler, without OpenMP, and with only the builtins of
    compiler-rt. It has not been compiled with other llvm_flags. Its smoke tests passed.
openmpi:
  level: built
  note: >-
    Built with ROCm support, without UCX, UCC, Fortran and ROMIO. Its smoke tests passed, except the one that needs a
    GPU, which was not run.
pytorch:
  level: built
  note: >-
    PyTorch 2.6.0, hipified, then built for the CPU by Debian's clang 19 at -O0. It has no GPU code. Also without AVX
    kernels, OpenMP, torch.distributed, Kineto, oneDNN, FBGEMM, QNNPACK and XNNPACK. A small network trained in the SDK
    and, from the wheel, in a fresh venv.
rocblas:
  level: built
  note: >-
    Built for gfx1100 at -O1, without Tensile, hipBLASLt and roctx. Its smoke tests passed, except the one that needs a
    GPU, which was not run.
rocfft:
  level: built
  note: >-
    Built for gfx1100, without the ahead-of-time kernel cache. Its smoke tests passed, except the one that needs a GPU,
    which was not run.
rocm-cmake:
  level: built
  note: Version 6.3.2, copied from Debian's binary package. Its smoke tests passed.
rocprim:
  level: built
  note: >-
    Installed, and compiled against for gfx1030 and gfx1100. Its smoke tests passed, except the one that needs a GPU,
    which was not run.
rocr-runtime:
  level: built
  note: >-
    Built with LLVM 19.1.7 (Debian's binary one, and this release's own), which lacks gfx950 and gfx1153. Its smoke
    tests passed, except the one that needs a GPU, which was not run.
rocrand:
  level: built
  note: Built for gfx1030 and gfx1100. Its smoke tests passed, except the one that needs a GPU, which was not run.
rocthrust:
  level: built
  note: >-
    Installed, and compiled against for gfx1030 and gfx1100. Its smoke tests passed, except the one that needs a GPU,
    which was not run.
torchvision:
  level: built
  note: >-
    torchvision 0.21.0, built for the CPU by GCC 12 at -O0. It has no GPU code. The compiled nms operator and the PNG
    and JPEG codecs ran in the SDK and, from the wheel, in a fresh venv.
