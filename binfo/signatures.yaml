# Known failures. docs/troubleshooting.md describes the keys. The first that matches is shown.

out-of-memory:
  anywhere: true
  patterns:
    - 'Killed signal terminated program'
    - 'ld terminated with signal 9'
    - 'unable to execute command: Killed'
    - '\] (Error 137|Killed)$'
    - '^FAILED: \[code=137\]'
    - '\d Killed\b'
    - '^Killed$'
    - '<Signals\.SIGKILL'
    - '\{SIGKILL\(-9\)\}'
    - 'virtual memory exhausted'
    - 'cc1\w*: out of memory'
    - 'LLVM ERROR: out of memory'
  cause: A process ran out of memory, or the kernel killed it to free some.
  cure: Close other programs, add swap, lower -j, or build for fewer GPUs.

disk-full:
  anywhere: true
  patterns:
    - '(: ''?|\] )(No space left on device|Disk quota exceeded)'
  cause: The disk is full.
  cure: >-
    Free space with `babs gc`, and with `babs --clean NAME` for packages that are done.
    Then run the command again; it resumes.

missing-cstdint:
  patterns:
    - 'error: [''‘](std::)?u?int(_fast|_least)?(8|16|32|64|ptr|max)_t[''’] (does not name a type|has not been declared|was not declared|is not a member of|in namespace)'
    - 'error: (unknown type name|use of undeclared identifier|no (type|member) named) ''u?int(8|16|32|64|ptr|max)_t'''
    - 'is defined in header [''‘]<cstdint>'
  cause: >-
    The file uses fixed-width integers without <cstdint>. Other standard headers stopped
    including it in GCC 13 and again in GCC 15, whose headers clang reads too.
  cure: >-
    Add `#include <cstdint>` to that file in src_projects, and keep it with `babs patches save`.
    Or choose an older compiler with the settings `cc` and `cxx`.

c23-keywords:
  patterns:
    - 'is a keyword with [''‘]-std=c23'
    - 'error: [''‘]bool[''’] cannot be defined via'
  cause: GCC 15 compiles C as C23, in which bool, true and false are keywords.
  cure: 'Set `CFLAGS: -std=gnu17` under `build.env` in the manifest.'

glibcxx-assertions:
  patterns:
    - 'reference to __host__ function ''__glibcxx_assert_fail'''
  cause: >-
    libstdc++'s assertions are on, and call a host function from GPU code. GCC 15's headers turn
    them on in every build without optimisation.
  cure: >-
    Build with optimisation, and without -D_GLIBCXX_ASSERTIONS. With GCC 15's headers,
    -D_GLIBCXX_NO_ASSERTIONS also turns them off.

cmake-4-policy:
  patterns:
    - 'Compatibility with CMake < 3\.5 has been removed'
    - 'Policy CMP\d+ may not be set to OLD behavior'
  cause: CMake 4 runs this build, and has dropped the old policies that the project asks for.
  cure: >-
    Use CMake 3, which babs brings: look for a `cmake` under `python.build`, or ahead on PATH.
    For a minimum version alone, CMAKE_POLICY_VERSION_MINIMUM=3.5 in the environment is enough.

old-libstdcxx:
  patterns:
    - 'version [`''](GLIBCXX|CXXABI)_[\d.]+'' not found'
  cause: >-
    The libstdc++ that was loaded is older than the one that the program was built with.
    The message names the file; conda's is the usual one.
  cure: >-
    Take that folder out of LD_LIBRARY_PATH, or update its libstdc++. If the settings `python`,
    `cc` or `cxx` name programs of conda, name the system's.

cf-protection:
  patterns:
    - 'option ''cf-protection=\w+'' cannot be specified on this target'
  cause: -fcf-protection, a hardening flag for x86, reached the compiler of GPU code.
  cure: >-
    Remove it from the flags or from clang's configuration file, add -fcf-protection=none after
    it, or write `-Xarch_host -fcf-protection`.

missing-cxx-headers:
  patterns:
    - 'fatal error: ''(cmath|cstdlib|cstddef|algorithm|iostream|string|vector)'' file not found'
    - 'Could not find standard C\+\+ header'
    - '(cannot find|unable to find library) -lstdc\+\+'
  cause: Clang takes the C++ library of the newest GCC on the host, and that GCC lacks its C++ part.
  cure: >-
    Install g++ in the highest version under /usr/lib/gcc/*/, such as g++-14.
    `clang++ -v` names the one that it selects.

missing-device-libraries:
  patterns:
    - 'cannot find ROCm device library'
  cause: Clang found no device libraries, or none for this GPU.
  cure: >-
    Check that the package depends on the one that installs them, and passes
    --hip-device-lib-path. For a GPU that is newer than the release, choose a later release.

unknown-gpu:
  patterns:
    - 'error: invalid target ID ''gfx'
    - 'error: unsupported HIP gpu architecture'
  cause: The compiler does not know this GPU, or one of its features.
  cure: Choose a later release, or leave that GPU out with `babs -c`.

too-much-gpu-code:
  patterns:
    - 'relocation R_X86_64_\w*PC\w* out of range'
    - 'relocation truncated to fit: R_X86_64_\w*PC'
    - 'failed to convert GOTPCREL relocation'
  cause: The library spans more than 2 GiB, as happens with code for many GPUs.
  cure: Build for fewer GPUs, or add --offload-compress to the flags of GPU code.

missing-python-module:
  patterns:
    - '(ModuleNotFoundError|ImportError|python[\d.]*): No module named'
  cause: A Python module is missing. Those of the host and of the user are not seen.
  cure: >-
    Pin it in the manifest: under `python.build` if the build needs it, under `python.run` if the
    installed package does.

missing-submodule:
  patterns:
    - 'does\s+not\s+contain\s+a\s+CMakeLists\.txt\s+file'
    - 'add_subdirectory\s+given\s+source\s+"[^"]*"\s+which\s+is\s+not\s+an\s+existing\s+directory'
    - 'git\s+submodule\s+update\s+--init'
  cause: A folder of the source is empty or missing, most likely a git submodule.
  cure: >-
    Add it to `source.submodules` in the manifest. An archive holds no submodules: take the source
    from git. If you deleted it, `babs -ca NAME` brings it back.

download-hash-mismatch:
  patterns:
    - 'file\s+DOWNLOAD\s+HASH\s+mismatch'
    - '^-- Hash mismatch, removing'
    - 'does\s+not\s+match\s+expected\s+value\s+expected:'
    - 'DO NOT MATCH THE HASHES'
  cause: >-
    The build downloads a file by itself, and got other bytes than it expects: the server made
    the archive anew, or a proxy answered in its place.
  cure: >-
    Look at the file before you trust a new hash. Then pin a good copy under `downloads` or
    `extra_sources` in the manifest, and point the build at it.

missing-cmake-package:
  patterns:
    - 'Could\s+not\s+find\s+a\s+package\s+configuration\s+file\s+provided\s+by'
    - '^  Could NOT find \S+'
  cause: CMake did not find a package. A build sees only the host's and its declared dependencies.
  cure: >-
    If the stack builds it, add it to `depends` in the manifest. Otherwise install its development
    package, and name it under `host`, so that `babs doctor` checks for it.
