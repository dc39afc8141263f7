# How far each recipe is proven in rocm-6.4-trixie. The labels are model-labelled; docs/recipes.md explains the levels.
# Packages that this release takes as binaries have none, since a label is about compiling.
clr:
  level: built
  note: >-
    Built in the base, with Debian 13's LLVM 19. Its smoke tests passed, except those that need a GPU, which were not
    run.
comgr:
  level: built
  note: >-
    Built in the base, from the sources of ROCm 7.0.2. Its smoke tests passed.
device-libs:
  level: built
  note: >-
    Built in the base, from the sources of ROCm 7.0.2. Its smoke tests passed.
hipblas-common:
  level: built
  note: >-
    Version 7.1.0. Its smoke tests passed.
hipcc:
  level: built
  note: >-
    Built in the base, from the sources of ROCm 7.0.2. Its smoke tests passed.
hipcub:
  level: built
  note: >-
    Installed, and compiled against for gfx1100. Its smoke tests passed, except those that need a GPU, which were not
    run.
pytorch:
  level: built
  note: >-
    Built for gfx1100 with `--var optimise=false`. Its smoke tests passed, except those that need a GPU, which were
    not run. The default, optimised form was configured, and a few of its files were compiled.
rocm-cmake:
  level: built
  note: >-
    Installed from Debian's package of its CMake files. Its smoke tests passed.
rocm-core:
  level: built
  note: >-
    Only the version file and header, which the recipe writes. Its smoke tests passed.
rocprim:
  level: built
  note: >-
    Installed, and compiled against for gfx1100. Its smoke tests passed, except those that need a GPU, which were not
    run.
rocr-runtime:
  level: built
  note: >-
    Built in the base, with Debian 13's LLVM 19. Its smoke tests passed, except those that need a GPU, which were not
    run.
rocthrust:
  level: built
  note: >-
    Installed, and compiled against for gfx1100. Its smoke tests passed, except those that need a GPU, which were not
    run.
torchaudio:
  level: built
  note: >-
    Built against the PyTorch of `--var optimise=false`. Its smoke tests passed.
torchvision:
  level: built
  note: >-
    Built for gfx1100 with `--var optimise=false`. Its smoke tests passed, except those that need a GPU, which were
    not run. The optimised form was not built.
