description: The ROCm version, as a file and a header
license: MIT
# Debian does not serve AMD's rocm-core, and PyTorch reads only its version macros.
source: {path: binfo/files/rocm-core}
build:
  system: script
  run:
    - bash -e "$SRC_DIR/install.sh" "{{ release.version }}"
  memory_per_job: 200M
estimate: {cpu: 1s, serial: 1s, disk: 1M}
tests:
  - name: the version file and the header name this release
    run:
      - grep -Fx "{{ release.version }}" "$ROCM_PATH/.info/version"
      - echo ROCM_VERSION_MAJOR ROCM_VERSION_MINOR ROCM_VERSION_PATCH > version.c
      - cc -E -P -include "$ROCM_PATH/include/rocm-core/rocm_version.h" version.c | tr ' ' . | grep -Fx "{{ release.version }}"
