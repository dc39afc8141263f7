description: Text formatting for C++, which rocSOLVER and RCCL compile in
license: MIT
source:
  git: https://github.com/fmtlib/fmt
  rev: 11.1.1
host: [gcc]
build:
  system: cmake
  options:
    FMT_DOC: OFF
    FMT_TEST: OFF
    CMAKE_POSITION_INDEPENDENT_CODE: ON
  memory_per_job: 500M
estimate: {cpu: 10s, serial: 7s, disk: 10M}
tests:
  - name: a number is formatted
    run:
      - |
        cat > format.cpp <<'END'
        #include <fmt/format.h>
        int main() { return fmt::format("gfx{:x}", 0x90a) != "gfx90a"; }
        END
      - c++ format.cpp -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lfmt -o format
      - ./format
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt of 11.1.1. The recipe built Debian's copy of that version and passed its test.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt of 11.1.1. The recipe built Debian's copy of that version and passed its test.
