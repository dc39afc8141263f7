# A library that CMake builds with the SDK's clang, against HIP.
inherit: [hip-test-program]
depends: [clr, rocm-cmake]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
