# Read after PyTorch's project(). Trades the speed of the result for that of the build.

# At the end of the command, since PyTorch adds -O2 and -O3 in several places.
string(APPEND CMAKE_CXX_COMPILE_OBJECT " -O0 -w")
# Clang 18 changed the mangling of templates such as const_data_ptr, and extensions that GCC
# compiles would not find them.
string(APPEND CMAKE_CXX_FLAGS " -fclang-abi-compat=17")
add_link_options(-fuse-ld=lld-19 -s)

# Each kernel is otherwise compiled three times.
foreach(language C CXX)
  foreach(extension AVX AVX2 AVX512)
    set(${language}_HAS_${extension}_1 FALSE CACHE INTERNAL "")
    set(${language}_HAS_${extension}_2 FALSE CACHE INTERNAL "")
    set(${language}_HAS_${extension}_3 FALSE CACHE INTERNAL "")
  endforeach()
endforeach()

# PyTorch's own precompiled header leaves out the operators, which take most of the time.
function(precompile_headers folder)
  target_precompile_headers(torch_cpu PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${folder}/torch_cpu.h>")
  target_precompile_headers(torch_python PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${folder}/torch_python.h>")
  # After those headers, these have an ambiguous call, a second definition or a late specialisation.
  set(plain
    ${CMAKE_BINARY_DIR}/aten/src/ATen/UfuncCPU_add.cpp
    ${CMAKE_BINARY_DIR}/aten/src/ATen/core/TensorMethods.cpp
    aten/src/ATen/native/PixelShuffle.cpp
    aten/src/ATen/native/TensorTransformations.cpp)
  set_source_files_properties(${plain} TARGET_DIRECTORY torch_cpu PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  set_source_files_properties(torch/csrc/utils/object_ptr.cpp
    TARGET_DIRECTORY torch_python PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endfunction()
set(QUICK_FOLDER "${CMAKE_CURRENT_LIST_DIR}")
cmake_language(DEFER CALL precompile_headers "${QUICK_FOLDER}")

# The wheel otherwise lacks pybind11's headers, which torch/extension.h includes.
cmake_language(DEFER CALL install DIRECTORY "${pybind11_INCLUDE_DIR}/pybind11" DESTINATION include)
