description: CUB's interface on rocPRIM, as headers
license: BSD-3-Clause
inherit: [hip-headers]
source:
  git: https://github.com/ROCm/hipCUB
  rev: "{{ release.tag }}"
depends: {append: [rocprim]}
tests:
  - name: a block scan compiles for the chosen GPUs
    compile: true
    run:
      - bash "$STACK_DIR/binfo/smoke/holds-code.sh" smoke {{ gpus | join(' ') }}
  - name: a block scan gives the right result
    needs_gpu: true
    compile: true
    run: [./smoke]
releases:
  rocm-7.2.3:
    source: {repository: rocm-libraries, subdir: projects/hipcub}
  rocm-6.4-debian:
    source:
      debian: {source: hipcub, version: 6.4.3-2, file: hipcub_6.4.3.orig.tar.gz}
      archive: https://github.com/ROCm/hipCUB/archive/refs/tags/rocm-6.4.3.tar.gz
      sha256: 1246f2d23665e4c4ec58a923d96b35cbfa4079adeda8bac47ba8fad3f85437bf
