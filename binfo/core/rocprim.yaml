description: Parallel primitives for HIP, as headers
license: MIT
inherit: [hip-headers]
source:
  git: https://github.com/ROCm/rocPRIM
  rev: "{{ release.tag }}"
tests:
  - name: a block reduction compiles for the chosen GPUs
    compile: true
    run:
      - bash "$STACK_DIR/binfo/smoke/holds-code.sh" smoke {{ gpus | join(' ') }}
  - name: a block reduction gives the right result
    needs_gpu: true
    compile: true
    run: [./smoke]
releases:
  rocm-7.2.3:
    source: {repository: rocm-libraries, subdir: projects/rocprim}
  rocm-6.4-debian:
    source:
      debian: {source: rocprim, version: 6.4.3-2, file: rocprim_6.4.3.orig.tar.gz}
      archive: https://github.com/ROCm/rocPRIM/archive/refs/tags/rocm-6.4.3.tar.gz
      sha256: b66feed30fe53aa8f2f8902604394c72f156b6517f8e5174d5b9d0b3dfcbb3c1
