# Read after PyTorch's project(), with or without optimisation.

# FindOpenMP.cmake would take the libomp under lib/llvm, and leave a run path into the sysroot.
find_library(OpenMP_libomp_LIBRARY libomp.so.5 NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH REQUIRED)

# FindHIP.cmake does not read HIPFLAGS, which keeps the workspace's path out of the library.
separate_arguments(hip_flags UNIX_COMMAND "$ENV{HIPFLAGS}")
set(HIP_HIPCC_FLAGS "${hip_flags}" CACHE STRING "" FORCE)

# PyTorch only warns when it misses either, and hours later the result would lack it.
function(require_features)
  foreach(feature USE_ROCM USE_OPENMP)
    if(NOT ${feature})
      message(FATAL_ERROR "PyTorch has switched ${feature} off. A warning above says why.")
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL require_features)
