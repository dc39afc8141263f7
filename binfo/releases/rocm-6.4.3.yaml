description: ROCm 6.4.3 with PyTorch 2.9.1, from upstream's repositories
default: true
packages: [clr]
vars:
  tag: rocm-6.4.3
  version: 6.4.3
  blas: openblas
