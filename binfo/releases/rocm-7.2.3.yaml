description: ROCm 7.2.3 with PyTorch 2.9.1, from upstream's repositories
extends: rocm-6.4.3
previous: rocm-6.4.3
vars:
  tag: rocm-7.2.3
  version: 7.2.3
