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
releases:
  rocm-7.2.3:
    source: {repository: rocm-systems, subdir: projects/rocm-core}
