description: The amd-smi tool and its library, the successor of rocm-smi
license: MIT AND NCSA
source:
  git: https://github.com/ROCm/amdsmi
  rev: "{{ release.tag }}"
extra_sources:
  esmi: {git: "https://github.com/amd/esmi_ib_library", rev: esmi_pkg_ver-4.1.2}   # current_esmi_tag in CMakeLists.txt
depends: [rocm-core]
host: [gcc, pkg-config, libdrm]
build:
  system: cmake
  mirror: true
  options:
    BUILD_TESTS: OFF
  env:
    GIT_DIR: /nonexistent   # the version comes from git tags where there are any, also another repository's
  before:
    configure:
      # CMake clones E-SMI into the source, and again unless git finds the expected tag there.
      - mkdir -p "$SRC_DIR/esmi_ib_library"
      - cp -pR "{{ extra.esmi }}"/{include,src} "$SRC_DIR/esmi_ib_library"
      - |
        sed -i 's/if(NOT latest_esmi_tag STREQUAL current_esmi_tag)/if(FALSE) # E-SMI is supplied/' "$SRC_DIR/CMakeLists.txt"
      - grep -q 'E-SMI is supplied' "$SRC_DIR/CMakeLists.txt" || { echo "CMakeLists.txt checks E-SMI's tag in an unknown way" >&2; exit 1; }
      # With libdrm 2.4.130 and later: "redefinition of struct drm_color_ctm_3x4". Not every release has the copy.
      - find "$SRC_DIR/include" -name amdgpu_drm.h -exec sed -i '/^struct drm_color_ctm_3x4 {/,/^};/d' {} +
  memory_per_job: 1G
estimate: {cpu: 4m, serial: 40s, disk: 100M}
test_program:
  libraries: [amd_smi]
  code: |
    #include <amd_smi/amdsmi.h>
    #include <stdio.h>
    int main() {
      const char *text;
      return amdsmi_status_code_to_string(AMDSMI_STATUS_NOT_SUPPORTED, &text) != AMDSMI_STATUS_SUCCESS || puts(text) < 0;
    }
tests:
  - name: the library loads and explains a status
    compile: true
    run:
      - ./smoke | grep -i 'not.supported'
  - name: amd-smi lists a GPU
    needs_gpu: true
    run:
      - amd-smi list | grep -F BDF
releases:
  rocm-7.2.3:
    extra_sources:
      esmi: {rev: esmi_pkg_ver-4.2}
