# What every recipe of rocBLAS shares.
description: Basic linear algebra for HIP
license: MIT AND BSD-3-Clause
inherit: [hip-test-program]
tests:
  - name: the library loads and checks its arguments
    compile: true
    run:
      - ./smoke | grep -E '^[0-9]+\.[0-9]+\.'
  - name: a matrix product gives the right result
    needs_gpu: true
    compile: true
    run: [./smoke gpu]
