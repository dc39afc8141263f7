description: Translates CUDA source to HIP
license: MIT
note: hipify-clang needs --clang-resource-directory="$(amdclang -print-resource-dir)".
source:
  git: https://github.com/ROCm/HIPIFY
  rev: "{{ release.tag }}"
depends: [llvm]
host: [gcc, perl, zlib, zstd]
build:
  system: cmake
  options:
    HIPIFY_CLANG_TESTS: OFF
    HIPIFY_INSTALL_CLANG_HEADERS: OFF   # a second copy of clang's headers, under the SDK's include
  memory_per_job: 1500M
estimate: {cpu: 8m, serial: 1m, disk: 300M}
tests:
  - name: hipify-perl translates a call
    run:
      - echo 'void get(void **p) { cudaMalloc(p, 4); }' > get.cu
      - hipify-perl get.cu | grep -F 'hipMalloc(p, 4)'
  - name: hipify-clang starts
    run:
      - hipify-clang --version | grep -i 'LLVM version'
