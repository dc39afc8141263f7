"""binfo/files/llvm/quick.cmake, on a miniature with LLVM's target and file names."""

import pytest

from support.playground import CHECKOUT

MINIATURE = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(LLVM CXX)
        add_subdirectory(lib/CodeGen)
        add_custom_target(lldCommon)
        add_custom_target(lldELF)
        add_executable(clang main.cpp)
        target_link_libraries(clang LLVMCodeGen)
        install(TARGETS clang)
    """,
    "main.cpp": "int propagate(); int main() { return propagate(); }",
    "lib/CodeGen/CMakeLists.txt": "add_library(LLVMCodeGen STATIC MachineCopyPropagation.cpp)",
    "lib/CodeGen/MachineCopyPropagation.cpp": """
        void dump();
        static void print_chain() { dump(); }
        int propagate() { return 0; }
    """,
}


@pytest.mark.parametrize("flags", ["-O0", "-g"])
def test_gcc_links_an_unoptimised_llvm(ground, flags):
    options = {"CMAKE_CXX_COMPILER": "g++", "CMAKE_CXX_FLAGS_RELEASE": flags}
    ground.package("llvm", MINIATURE, build={"system": "cmake", "options": options})
    assert "undefined reference to `dump()'" in ground.babs("-b", code=1).stderr
    options["CMAKE_PROJECT_LLVM_INCLUDE"] = str(CHECKOUT / "binfo/files/llvm/quick.cmake")
    ground.change("llvm", build={"options": options})
    ground.babs("-b")
    assert (ground.work / "sdk/bin/clang").is_file()
