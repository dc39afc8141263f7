# The test program of a library with a HIP interface: host code, in a file with the package's name.
test_program:
  file: binfo/smoke/{{ name }}.cpp
  compiler: c++ -std=c++17 -D__HIP_PLATFORM_AMD__
  libraries: ["{{ name }}", amdhip64]
