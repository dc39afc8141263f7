inherit: [hipblaslt]
source: {repository: rocm-libraries, subdir: projects/hipblaslt, paths: [shared/origami]}
extra_sources:
  nanobind: {git: "https://github.com/wjakob/nanobind", rev: 9b3afa9dbdc23641daf26fadef7743e7127ff92f}   # 2.6.1, as rocisa pins it
gpus:
  supported: [gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1103, gfx1150, gfx1151, gfx1200, gfx1201]
host: [git, python-headers]
python:
  build: [joblib==1.4.2, msgpack==1.1.0, packaging==25.0, pyyaml==6.0.2, setuptools==75.8.2]
build:
  mirror: false
  options:
    CMAKE_C_COMPILER: "{{ sysroot }}/lib/llvm/bin/amdclang"
    GPU_TARGETS: "{{ gpus | join(';') }}"
    Python3_EXECUTABLE: "{{ python }}"
    TENSILELITE_BUILD_PARALLEL_LEVEL: "{{ jobs }}"   # or it starts a worker for each core
    HIPBLASLT_ENABLE_CLIENT: OFF
    HIPBLASLT_ENABLE_FETCH: OFF
    HIPBLASLT_ENABLE_ROCROLLER: OFF   # downloads several libraries
    FETCHCONTENT_SOURCE_DIR_NANOBIND: "{{ extra.nanobind }}"
