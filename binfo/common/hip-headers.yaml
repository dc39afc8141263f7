# A HIP library that is only headers, so that its kernels are compiled by the programs that use it.
inherit: [hip-library]
build:
  options:
    # Only headers are installed, the same for all GPUs. Naming one saves probing the compiler for each.
    GPU_TARGETS: gfx1100
    BUILD_TEST: OFF
  memory_per_job: 300M
estimate: {cpu: 10s, serial: 10s, disk: 30M}
test_program:
  file: binfo/smoke/{{ name }}.hip
  compiler: hipcc -std=c++17 --offload-arch={{ gpus | join(' --offload-arch=') }}
  libraries: []
