description: The types that hipBLAS and hipBLASLt share
license: MIT
source:
  git: https://github.com/ROCm/hipBLAS-common
  rev: "{{ release.tag }}"
depends: [rocm-cmake]
host: [gcc]
build:
  system: cmake
  memory_per_job: 100M
estimate: {cpu: 2s, serial: 2s, disk: 1M}
tests:
  - name: the header compiles
    run:
      - printf '#include <hipblas-common/hipblas-common.h>\nint main() { return HIPBLAS_STATUS_SUCCESS; }\n' > smoke.cpp
      - c++ -I"$ROCM_PATH/include" smoke.cpp -o smoke
      - ./smoke
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt of 7.1.0, not of the tag. The recipe sets no option.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt of 7.1.0, not of the tag. The recipe sets no option.
  rocm-6.4-debian:
    level: built
    note: >-
      Version 7.1.0. Its smoke tests passed.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/hipblas-common, submodules: false}
  rocm-6.4-debian:
    source:
      debian: {source: hipblas-common, version: 7.1.0-1, file: hipblas-common_7.1.0.orig.tar.gz}
      sha256: 87192df5c0a0177c46217d860e3ce555b22141587a810acf0335863058fe69ab
