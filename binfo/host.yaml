# What recipes name under `host`: one probe each, and the package that satisfies it on each distribution.
gcc:
  program: g++
  packages: {debian: g++, fedora: gcc-c++, arch: gcc, opensuse: gcc-c++}
git:
  program: git
  packages: {debian: git, fedora: git, arch: git, opensuse: git}
hwloc:
  header: hwloc.h
  packages: {debian: libhwloc-dev, fedora: hwloc-devel, arch: hwloc, opensuse: hwloc-devel}
libdrm:
  pkg_config: libdrm_amdgpu
  packages: {debian: libdrm-dev, fedora: libdrm-devel, arch: libdrm, opensuse: libdrm-devel}
libelf:
  header: libelf.h
  packages: {debian: libelf-dev, fedora: elfutils-libelf-devel, arch: libelf, opensuse: libelf-devel}
libevent:
  header: event2/event.h
  packages: {debian: libevent-dev, fedora: libevent-devel, arch: libevent, opensuse: libevent-devel}
libnuma:
  header: numa.h
  packages: {debian: libnuma-dev, fedora: numactl-devel, arch: numactl, opensuse: libnuma-devel}
make:
  program: make
  packages: {debian: make, fedora: make, arch: make, opensuse: make}
nasm:
  program: nasm
  packages: {debian: nasm, fedora: nasm, arch: nasm, opensuse: nasm}
opengl:
  header: GL/glx.h
  packages: {debian: libgl-dev, fedora: mesa-libGL-devel, arch: libglvnd, opensuse: Mesa-libGL-devel}
perl:
  program: perl
  packages: {debian: perl, fedora: perl, arch: perl, opensuse: perl}
pkg-config:
  program: pkg-config
  packages: {debian: pkg-config, fedora: pkgconf-pkg-config, arch: pkgconf, opensuse: pkgconf-pkg-config}
sqlite:
  header: sqlite3.h
  packages: {debian: libsqlite3-dev, fedora: sqlite-devel, arch: sqlite, opensuse: sqlite3-devel}
xxd:
  program: xxd
  packages: {debian: xxd, fedora: xxd, arch: tinyxxd, opensuse: xxd}
zlib:
  header: zlib.h
  packages: {debian: zlib1g-dev, fedora: zlib-devel, arch: zlib, opensuse: zlib-devel}
zstd:
  header: zstd.h
  packages: {debian: libzstd-dev, fedora: libzstd-devel, arch: zstd, opensuse: libzstd-devel}
