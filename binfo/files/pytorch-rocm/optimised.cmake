# Read after PyTorch's project(), in place of the two files named quick.cmake.

# Clang 18 changed the mangling of templates such as const_data_ptr, and extensions that GCC
# compiles would not find them.
string(APPEND CMAKE_CXX_FLAGS " -fclang-abi-compat=17")
add_link_options(-fuse-ld=lld-19)

# The wheel otherwise lacks pybind11's headers, which torch/extension.h includes.
cmake_language(DEFER CALL install DIRECTORY "${pybind11_INCLUDE_DIR}/pybind11" DESTINATION include)
