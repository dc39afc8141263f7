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
tests:
  - name: BLAS and LAPACK solve a small system
    run:
      - cc "$STACK_DIR/binfo/smoke/lapack.c" -L"$ROCM_PATH/lib" -Wl,--no-as-needed -lmkl_intel_lp64 -lmkl_gnu_thread -lmkl_core -lgomp -lm -o smoke
      - ./smoke
labels:
  rocm-6.4.3: {level: built, note: "Repacked through babs, and the smoke test passed. PyTorch was not built against it."}
  rocm-7.2.3: {level: built, note: The same recipe and wheels as for rocm-6.4.3.}
