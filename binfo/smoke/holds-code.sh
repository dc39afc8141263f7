#!/bin/bash
# holds-code.sh FILE GPU...: fails unless the first offload bundle in FILE has code for each GPU.
set -eu
tools=$ROCM_PATH/lib/llvm/bin
file=$1
shift
"$tools/llvm-objcopy" --dump-section .hip_fatbin=bundle "$file" /dev/null
targets=$("$tools/clang-offload-bundler" --list --type=o --input=bundle)
for gpu in "${@:?name at least one GPU}"; do
  grep -E -- "--$gpu(:|\$)" <<<"$targets" || { echo "$file holds no code for $gpu" >&2; exit 1; }
done
