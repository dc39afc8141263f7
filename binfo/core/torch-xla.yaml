description: PyTorch's XLA backend, with a plugin for AMD GPUs
license: BSD-3-Clause
inherit: [bazel]
note: >-
  Experimental. Upstream torch-xla does not support ROCm; this joins it to OpenXLA's GPU plugin,
  a pair that is not known to work. See docs/pytorch.md.
source:   # 2.9.0
  git: https://github.com/pytorch/xla
  rev: 5fab7053df86c8d503b98d9e7202ca8b8d4978c7
extra_sources:
  # The code generator reads files that PyTorch's wheel lacks.
  pytorch: {git: "https://github.com/pytorch/pytorch", rev: v2.9.1}
depends: [pytorch, torch-xla-rocm]
host: ["gcc>=10", git, patch, python-headers]
python:
  build: [setuptools==75.8.2, wheel==0.45.1]
  run:
    - absl-py==2.3.1
    - certifi==2025.8.3
    - charset-normalizer==3.4.3
    - idna==3.10
    - pyyaml==6.0.2
    - requests==2.32.5
    - urllib3==2.5.0
build:
  system: python
  incremental: true   # Bazel tracks its inputs
  env:
    TORCH_XLA_VERSION: "2.9.0+rocm{{ release.version }}"
    GIT_VERSIONED_XLA_BUILD: 0
    BAZEL_JOBS: "{{ jobs }}"
    HERMETIC_PYTHON_VERSION: "{{ python_version }}"
    PATH: "{{ build_dir }}/bin"
  before:
    configure:
      # setup.py calls plain `bazel`, which would leave a server running and a cache in the home folder.
      - install -D "{{ downloads.bazel }}" bin/bazel-real
      - |
        cat > bin/bazel <<'END'
        #!/bin/sh
        exec "$BUILD_DIR/bin/bazel-real" --batch --nohome_rc --output_user_root="$BUILD_DIR/bazel-root" "$@"
        END
      - chmod +x bin/bazel
      # Bazel expects a PyTorch checkout that was built in place, with its wheel in dist/.
      # Of that wheel it needs only the code generator.
      - site=$(python -c 'import importlib.metadata as m; print(m.distribution("torch").locate_file(""))')
      - rm -rf pytorch generator "$SRC_DIR"/build/{lib,bdist}.*
      - mkdir -p pytorch/{build,dist,torch} generator
      - touch pytorch/WORKSPACE
      - ln -s "{{ extra.pytorch }}"/{aten,third_party} pytorch
      - ln -s "{{ extra.pytorch }}/torch/csrc" "$site/torch/include" pytorch/torch
      - ln -s "$site/torch/lib" pytorch/build
      - cp -RL "$site"/torchgen "$site"/torch-*.dist-info generator
      - python -m wheel pack generator --dest-dir pytorch/dist
      - |
        grep -q '^PYTORCH_LOCAL_DIR = ' "$SRC_DIR/bazel/dependencies.bzl" ||
          { echo "bazel/dependencies.bzl no longer sets PYTORCH_LOCAL_DIR" >&2; exit 1; }
      - sed -i "s|^PYTORCH_LOCAL_DIR = .*|PYTORCH_LOCAL_DIR = \"$BUILD_DIR/pytorch\"|" "$SRC_DIR/bazel/dependencies.bzl"
      # .bazelrc forces the `gcc` in PATH. ccache could not write its cache from Bazel's sandbox.
      - |
        echo "build --action_env=CC='$(command -v "$CC")' --action_env=CXX='$(command -v "$CXX")'" \
          --action_env=CCACHE_DISABLE=1 --host_action_env=CCACHE_DISABLE=1 > "$SRC_DIR/.bazelrc.user"
      # setup.py stops when `git rev-parse HEAD` fails.
      - git init -q "$SRC_DIR"
      - |
        git -C "$SRC_DIR" rev-parse -q --verify HEAD ||
          GIT_AUTHOR_DATE='@0 +0000' GIT_COMMITTER_DATE='@0 +0000' \
          git -C "$SRC_DIR" -c user.name=babs -c user.email=babs@localhost commit -q --allow-empty -m mirror
estimate: {cpu: 18h, serial: 20m, disk: 25G}
tests:
  - name: a graph runs on the CPU
    run:
      - PJRT_DEVICE=CPU python "$STACK_DIR/binfo/smoke/torch-xla-sum.py"
  - name: a graph runs on the GPU
    needs_gpu: true
    run:
      - PJRT_DEVICE=ROCM python "$STACK_DIR/binfo/smoke/torch-xla-sum.py"
