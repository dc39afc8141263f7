# Shortens a build of LLVM at low optimisation, where most of the time goes into reading headers.

# The build itself runs these, and unoptimised they take far longer on AMDGPU's tables.
set(quick_optimised LLVMSupport LLVMTableGen obj.LLVMTableGenBasic obj.LLVMTableGenCommon llvm-tblgen)
# With the headers of their neighbours, these files and targets find that a name "is ambiguous".
set(quick_unshared
  CodeGenPassBuilder.cpp GlobalISelCombinerEmitter.cpp GlobalISelEmitter.cpp Minidump.cpp
  CGLoopInfo.cpp COFFDump.cpp TextDiagnostic.cpp cc1as_main.cpp lldMachO
)

# Precompile the headers that at least two, and a sixteenth, of the target's files include.
function(quick_precompile target folder)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "[.]cpp$")
  list(LENGTH sources count)
  if(count LESS 5 OR target IN_LIST quick_unshared)
    return()
  endif()
  math(EXPR enough "(${count} + 15) / 16")
  if(enough LESS 2)
    set(enough 2)
  endif()
  set(headers)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
    cmake_path(GET source FILENAME name)
    cmake_path(GET source PARENT_PATH beside)
    if(NOT EXISTS "${source}" OR name IN_LIST quick_unshared)
      set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    endif()
    if(NOT EXISTS "${source}")
      continue()
    endif()
    file(STRINGS "${source}" lines REGEX "^#include \"[^\"]*[.]h\"$")
    foreach(line IN LISTS lines)
      string(REGEX REPLACE "^#include \"(.*)\"$" "\\1" header "${line}")
      # These are for another system, or may not be included twice.
      if(header MATCHES "Windows|^clang/Config/|AMDKernelCodeTInfo")
        continue()
      elseif(EXISTS "${beside}/${header}")
        set(header "${beside}/${header}")
      else()
        set(header "\"${header}\"")
      endif()
      string(MAKE_C_IDENTIFIER "uses_${header}" uses)
      math(EXPR ${uses} "${${uses}} + 1")
      if(${uses} EQUAL enough)
        list(APPEND headers "$<$<COMPILE_LANGUAGE:CXX>:${header}>")
      endif()
    endforeach()
  endforeach()
  list(SORT headers)
  # CMake gives its list an old time, so after a change clang says that it "has been modified".
  get_target_property(output ${target} BINARY_DIR)
  set(output "${output}/CMakeFiles/${target}.dir")
  string(SHA1 mark "${headers}")
  file(GLOB marks "${output}/quick-*")
  if(marks AND NOT "${output}/quick-${mark}" IN_LIST marks)
    file(REMOVE ${marks} "${output}/cmake_pch.hxx.pch")
  endif()
  file(WRITE "${output}/quick-${mark}" "")
  # Where C and C++ are mixed, LLVM gives these flags to each file, so the header would lack them.
  list(GET sources 0 first)
  cmake_path(ABSOLUTE_PATH first BASE_DIRECTORY "${folder}")
  get_source_file_property(flags "${first}" TARGET_DIRECTORY ${target} COMPILE_FLAGS)
  if(flags MATCHES "-fno-exceptions")
    separate_arguments(flags)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
  endif()
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

function(quick_visit folder)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(target IN_LIST quick_optimised AND CMAKE_CXX_FLAGS_RELEASE MATCHES "-O0")
      target_compile_options(${target} PRIVATE -O1)
    endif()
    # GCC takes three times as long to write a precompiled header, and gains less from it.
    if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND NOT type MATCHES "UTILITY|INTERFACE")
      quick_precompile(${target} "${folder}")
    endif()
  endforeach()
  get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    quick_visit("${child}")
  endforeach()
endfunction()

# comgr links these, and a distribution is refused because they "don't have an install target".
foreach(library lldCommon lldELF)
  add_custom_target(install-${library}
    COMMAND "${CMAKE_COMMAND}" --install "${CMAKE_BINARY_DIR}" --component ${library})
  add_custom_target(install-${library}-stripped)
  add_dependencies(install-${library} ${library})
  add_dependencies(install-${library}-stripped install-${library})
endforeach()

cmake_language(DEFER CALL quick_visit "${CMAKE_SOURCE_DIR}")

# GCC keeps unused static functions unless it optimises. One here calls what NDEBUG leaves out, so
# linking clang ends in "undefined reference to `llvm::MachineInstr::dump() const'".
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "-O[^0]")
  cmake_language(DEFER CALL set_property SOURCE "${CMAKE_SOURCE_DIR}/lib/CodeGen/MachineCopyPropagation.cpp"
    TARGET_DIRECTORY LLVMCodeGen APPEND PROPERTY COMPILE_OPTIONS -O1)
endif()
