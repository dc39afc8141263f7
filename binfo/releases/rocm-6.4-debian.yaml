description: The part of ROCm 6.4 that Debian's source packages carry; needs no GitHub
extends: rocm-6.4.3
packages: [clr, rocprim, hipcub, rocthrust, rocrand]
vars:
  llvm_flags: -O0   # for compiling LLVM itself
