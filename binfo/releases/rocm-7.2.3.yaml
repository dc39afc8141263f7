description: ROCm 7.2.3 with PyTorch 2.9.1, from upstream's repositories
extends: rocm-6.4.3
previous: rocm-6.4.3
vars:
  tag: rocm-7.2.3
  version: 7.2.3
# This release's rocBLAS lacks these GPUs, so each runs the code of one from its own generation.
runs_as:
  gfx1152: gfx1150
  gfx1153: gfx1150
