description: BLAS and LAPACK for the CPU
license: BSD-3-Clause
source:
  archive: https://github.com/OpenMathLib/OpenBLAS/releases/download/v0.3.29/OpenBLAS-0.3.29.tar.gz
  sha256: 38240eee1b29e2bde47ebb5d61160207dc68668a54cac62c076bb5032013b1eb
host: [gcc]
build:
  system: cmake
  options:
    BUILD_SHARED_LIBS: ON
    BUILD_TESTING: OFF
    C_LAPACK: ON   # so that no Fortran compiler or run-time library is needed
    NOFORTRAN: 1
    USE_OPENMP: ON   # its own threads would compete with PyTorch's
    # The defaults fit the machine that builds, and an SDK moved to an older or larger one would
    # stop on an illegal instruction, or leave cores idle.
    DYNAMIC_ARCH: ON
    TARGET: PRESCOTT
    NUM_THREADS: 256
  memory_per_job: 500M
estimate: {cpu: 45m, serial: 2m, disk: 1G}
test_program: {file: binfo/smoke/lapack.c, compiler: cc, libraries: [openblas]}
tests:
  - name: BLAS and LAPACK solve a small system
    compile: true
    run: [./smoke]
