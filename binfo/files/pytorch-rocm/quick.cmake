# Read after the CPU build's quick.cmake. Makes the same trade for the GPU code.

# FindHIP.cmake has one set of flags for all files and no precompiled headers, so a script adds them.
file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/quick-hipcc/hipcc" @ONLY CONTENT [[
#!/bin/sh
exec python "@CMAKE_CURRENT_LIST_DIR@/hipcc.py" "@CMAKE_BINARY_DIR@/quick-hipcc" "$@"
]])
file(CHMOD "${CMAKE_BINARY_DIR}/quick-hipcc/hipcc" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
set(TORCH_HIPCC "${CMAKE_BINARY_DIR}/quick-hipcc/hipcc")

function(precompile_rocm_headers)
  target_precompile_headers(torch_hip PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${QUICK_FOLDER}/torch_cpu.h>")
  # This one is compiled without OpenMP, unlike the header.
  set_source_files_properties(aten/src/ATen/MapAllocator.cpp
    TARGET_DIRECTORY torch_cpu PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endfunction()
cmake_language(DEFER CALL precompile_rocm_headers)
