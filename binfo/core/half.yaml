description: Half-precision floating point for C++, as one header
license: MIT
source:
  git: https://github.com/ROCm/half
  rev: 1.12.0
build:
  system: script
  run:
    # MIOpen looks for half/half.hpp.
    - install -D -m 644 "$SRC_DIR/include/half.hpp" "$DESTDIR$PREFIX/include/half/half.hpp"
  memory_per_job: 100M
estimate: {cpu: 1s, serial: 1s, disk: 1M}
tests:
  - name: a half has two bytes and rounds like one
    run:
      - |
        cat > round.cpp <<'END'
        #include <half/half.hpp>
        int main() { return sizeof(half_float::half) != 2 || float(half_float::half(2048.5f)) != 2048; }
        END
      - c++ round.cpp -I"$ROCM_PATH/include" -o round
      - ./round
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt at 1fb6804, and Gentoo's recipe for this tag, which its MIOpen 6.4.3 uses.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt at 1fb6804, and Gentoo's recipe for this tag, which its MIOpen 7.2.0 uses.
