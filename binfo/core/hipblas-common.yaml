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
test_program:
  code: |
    #include <hipblas-common/hipblas-common.h>
    int main() { return HIPBLAS_STATUS_SUCCESS; }
tests:
  - name: the header compiles
    compile: true
    run: [./smoke]
releases:
  rocm-7.2.3:
    source: {repository: rocm-libraries, subdir: projects/hipblas-common}
  rocm-6.4-debian:
    source:
      debian: {source: hipblas-common, version: 7.1.0-1, file: hipblas-common_7.1.0.orig.tar.gz}
      sha256: 87192df5c0a0177c46217d860e3ce555b22141587a810acf0335863058fe69ab
