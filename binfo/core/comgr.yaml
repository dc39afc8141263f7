description: The library that compiles and inspects GPU code at run time
license: Apache-2.0 WITH LLVM-exception
source: {repository: rocm-llvm, subdir: amd/comgr}
depends: [llvm, device-libs, rocm-cmake]
host: [gcc, zlib, zstd]
build:
  system: cmake
  options:
    BUILD_TESTING: OFF
    COMGR_DISABLE_SPIRV: ON   # would need the SPIR-V translator in LLVM
  memory_per_job: 1500M
estimate: {cpu: 3m, serial: 15s, disk: 150M}
test_program: {file: binfo/smoke/comgr.c, compiler: cc, libraries: [amd_comgr]}
tests:
  - name: the library loads and knows gfx1100
    compile: true
    run:
      - ./smoke | grep -x amdgcn-amd-amdhsa--gfx1100
