cmake_minimum_required(VERSION 3.16)
project(smoke LANGUAGES NONE)

find_package(ROCmCMakeBuildTools REQUIRED CONFIG PATHS "$ENV{ROCM_PATH}" NO_DEFAULT_PATH)
include(ROCMSetupVersion)
rocm_setup_version(VERSION 1.2.3 NO_GIT_TAG_VERSION)
if(NOT smoke_VERSION_MINOR EQUAL 2)
  message(FATAL_ERROR "rocm_setup_version gave '${smoke_VERSION}'")
endif()
