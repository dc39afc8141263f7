description: The cuRAND-like interface to rocRAND
license: MIT
inherit: [hip-library]
source:
  git: https://github.com/ROCm/hipRAND
  rev: "{{ release.tag }}"
depends: {append: [rocrand]}
host: [git]
build:
  options:
    GPU_TARGETS: "{{ gpus | join(';') }}"   # it has no kernels, but is compiled as HIP
    BUILD_TEST: OFF
    BUILD_FORTRAN_WRAPPER: OFF
    CMAKE_INSTALL_RPATH_USE_LINK_PATH: OFF   # or a run path into the sysroot is left
  memory_per_job: 1G
estimate: {cpu: 20s, cpu_per_gpu: 10s, serial: 20s, disk: 20M}
tests:
  - name: the library reaches rocRAND
    compile: true
    run: [./smoke]
  - name: the GPU draws uniform numbers
    needs_gpu: true
    compile: true
    run: [./smoke gpu]
releases:
  rocm-7.2.3:
    source: {repository: rocm-libraries, subdir: projects/hiprand}
