description: Intel's BLAS, LAPACK and FFT for the CPU, repacked from Intel's wheels
license: LicenseRef-Intel-Simplified-Software-License
note: MKL has no public source. These are Intel's binaries, under Intel's licence.
source:
  path: binfo/files/mkl
host: [gcc]
python:
  build: [mkl==2025.2.0, mkl-include==2025.2.0]
build:
  system: script
  run:
    - python "$SRC_DIR/repack.py" "$DESTDIR$PREFIX"
  memory_per_job: 200M
estimate: {cpu: 10s, serial: 10s, disk: 1.5G}
test_program:
  file: binfo/smoke/lapack.c
  compiler: cc -Wl,--no-as-needed
  libraries: [mkl_intel_lp64, mkl_gnu_thread, mkl_core, gomp, m]
tests:
  - name: BLAS and LAPACK solve a small system
    compile: true
    run: [./smoke]
