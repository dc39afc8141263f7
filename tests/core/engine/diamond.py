"""Two CMake libraries on one base, and a program that prints what went into it."""

import subprocess

LIBRARY = """cmake_minimum_required(VERSION 3.20)
project({name} C)
{find}
file(GLOB sources *.c)
add_library({name} SHARED ${{sources}})
target_include_directories({name} INTERFACE $<INSTALL_INTERFACE:include>)
{link}
if(DEFINED BONUS)
  target_compile_definitions({name} PRIVATE BONUS=${{BONUS}})
endif()
install(TARGETS {name} EXPORT {name})
install(EXPORT {name} FILE {name}-config.cmake DESTINATION lib/cmake/{name})
install(FILES {name}.h DESTINATION include)
"""
PROGRAM = """cmake_minimum_required(VERSION 3.20)
project(app C)
find_package(left REQUIRED)
find_package(right REQUIRED)
add_executable(app main.c)
target_link_libraries(app left right)
target_compile_definitions(app PRIVATE GPUS="${GPUS}")
install(TARGETS app)
"""
MAIN = """#include <stdio.h>
#include <left.h>
#include <right.h>
int main(void) { printf("%d %d %s\\n", left(), right(), GPUS); }
"""


def base_header(value):
    return f"#define BASE {value}\nint base(void);\n"


def side(name, value):
    bonus = "#ifndef BONUS\n#define BONUS 0\n#endif\n"
    return f"#include <base.h>\n{bonus}int {name}(void) {{ return base() + BASE + BONUS + {value}; }}\n"


def make(ground):
    """The program prints `11 21 gfx1030`."""
    cmake = {"system": "cmake"}
    base = {
        "CMakeLists.txt": LIBRARY.format(name="base", find="", link=""),
        "base.h": base_header(1),
        "base.c": "int base(void) { return 0; }\n",
    }
    ground.package("base", base, build=cmake, listed=False)
    for name, value in (("left", 10), ("right", 20)):
        link = f"target_link_libraries({name} PRIVATE base)"
        files = {
            "CMakeLists.txt": LIBRARY.format(
                name=name, find="find_package(base REQUIRED)", link=link
            ),
            f"{name}.h": f"int {name}(void);\n",
            f"{name}.c": side(name, value),
            "other.c": f"int other_{name}(void) {{ return 0; }}\n",
        }
        ground.package(name, files, build=cmake, depends=["base"], listed=False)
    options = {"GPUS": "{{ gpus | join(',') }}"}
    files = {"CMakeLists.txt": PROGRAM, "main.c": MAIN}
    ground.package("app", files, build=cmake | {"options": options}, depends=["left", "right"])
    ground.babs("-c", "--gpus", "gfx1030")


def printed(ground):
    """Without env_rocm.sh, so the run paths have to work."""
    return subprocess.check_output([ground.sdk / "bin/app"], text=True, env={}).strip()


def compiled(ground, name):
    lines = ground.log(name).splitlines()
    return sorted(line.rsplit("/", 1)[1] for line in lines if "Building C object" in line)
