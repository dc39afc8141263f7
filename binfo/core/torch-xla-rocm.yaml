description: Offers OpenXLA's plugin to torch-xla, as PJRT_DEVICE=ROCM
license: MIT
source:
  path: binfo/files/torch-xla-rocm
depends: [openxla]
build:
  system: python
  memory_per_job: 200M
estimate: {cpu: 5s, serial: 5s, disk: 1M}
tests:
  - name: the entry point is registered
    run:
      - python -c 'from importlib.metadata import entry_points; assert entry_points(group="torch_xla.plugins", name="rocm")'
