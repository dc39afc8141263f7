description: MPI that can send from and receive into GPU memory
license: BSD-3-Clause-Open-MPI
source:
  archive: https://download.open-mpi.org/release/open-mpi/v5.0/openmpi-5.0.7.tar.bz2
  sha256: 119f2009936a403334d0df3c0d74d5595a32d99497f9b1d41e90019fee2fc2dd
depends: [clr]
optional: [ucx, ucc]
exports:   # Open MPI and the two projects that it bundles compile their prefix in
  OPAL_PREFIX: "{{ prefix }}"
  PMIX_PREFIX: "{{ prefix }}"
  PRTE_PREFIX: "{{ prefix }}"
  # Without these they quietly run without their plug-ins, the one for ROCm among them.
  OPAL_LIBDIR: "{{ prefix }}/lib"
  PMIX_LIBDIR: "{{ prefix }}/lib"
  PRTE_LIBDIR: "{{ prefix }}/lib"
exclude: [share/doc/*]
host: [gcc, make, perl, pkg-config, hwloc, libevent, zlib]
build:
  system: autotools
  options:
    with-rocm: "{{ sysroot }}"
    with-ucx: "{{ sysroot if has('ucx') else 'no' }}"
    with-ucc: "{{ sysroot if has('ucc') else 'no' }}"
    with-hwloc: external
    with-libevent: external
    with-pmix: internal
    with-prrte: internal
    with-cuda: "no"
    enable-mpi-fortran: "no"
    disable-sphinx: ""
  memory_per_job: 500M
estimate: {cpu: 16m, serial: 4m, disk: 350M}
tests:
  - name: ROCm support is built in
    run:
      - ompi_info --parsable | grep '^mca:accelerator:rocm:'
  - name: two ranks agree on a sum
    run:
      - mpicc -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/openmpi.c" -L"$ROCM_PATH/lib" -lamdhip64 -o smoke
      - mpirun --allow-run-as-root --oversubscribe -n 2 --mca btl self,sm ./smoke
  - name: a rank sends from GPU memory
    needs_gpu: true
    run:
      - mpicc -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/openmpi.c" -L"$ROCM_PATH/lib" -lamdhip64 -o smoke
      - mpirun --allow-run-as-root --oversubscribe -n 2 ./smoke gpu
releases:
  rocm-6.4-debian:
    source:
      debian: {source: openmpi, version: 5.0.7-1, file: openmpi_5.0.7.orig.tar.xz}
      sha256: 97f10c04e9b9a1771db3fd005009e4c07afa3ce739f940e41eb0fc7397cb9473
    optional: []
    build:
      options:
        with-ucx: "no"
        with-ucc: "no"
        # Open MPI's own MPI-IO stays; this is a second one, with a long configure of its own.
        disable-io-romio: ""
