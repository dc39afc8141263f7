description: The ROCm version, as a file, a header and a library
license: MIT
source:
  git: https://github.com/ROCm/rocm-core
  rev: "{{ release.tag }}"
host: [gcc]
build:
  system: cmake
  options:
    ROCM_VERSION: "{{ release.version }}"
    BUILD_SHARED_LIBS: ON   # read before its default is set, which selects the static package's rules
  memory_per_job: 200M
estimate: {cpu: 5s, serial: 3s, disk: 5M}
tests:
  - name: the version file and the library name this release
    run:
      - grep -F "{{ release.version }}" "$ROCM_PATH/.info/version"
      - |
        cat > version.cpp <<'END'
        #include <rocm-core/rocm_version.h>
        #include <stdio.h>
        int main() {
          unsigned major, minor, patch;
          if (getROCmVersion(&major, &minor, &patch) != VerSuccess) return 1;
          printf("%u.%u.%u\n", major, minor, patch);
        }
        END
      - c++ version.cpp -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lrocm-core -o version
      - test "$(./version)" = "{{ release.version }}"
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      The README's build instructions and file list for 6.4.0, and a later CMakeLists.txt (rocm-systems
      17595d9).
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt at rocm-systems 17595d9, not at the tag.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-systems", subdir: projects/rocm-core, submodules: false}
  rocm-6.4-trixie:
    description: The ROCm version, as a file and a header
    # Debian does not serve AMD's rocm-core, and PyTorch reads only its version macros.
    source: {path: binfo/files/rocm-core}
    host: []
    build:
      system: script
      options: null
      run:
        - bash -e "$SRC_DIR/install.sh" "{{ release.version }}"
    estimate: {cpu: 1s, serial: 1s, disk: 1M}
    tests:
      - name: the version file and the header name this release
        run:
          - grep -Fx "{{ release.version }}" "$ROCM_PATH/.info/version"
          - echo ROCM_VERSION_MAJOR ROCM_VERSION_MINOR ROCM_VERSION_PATCH > version.c
          - cc -E -P -include "$ROCM_PATH/include/rocm-core/rocm_version.h" version.c | tr ' ' . | grep -Fx "{{ release.version }}"
