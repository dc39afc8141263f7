# A package that Bazel builds.
downloads:
  bazel:
    archive: https://github.com/bazelbuild/bazel/releases/download/7.4.1/bazel-7.4.1-linux-x86_64
    sha256: c97f02133adce63f0c28678ac1f21d65fa8255c80429b588aeeba8a1fac6202b
unknown_downloads: Bazel fetches its own dependencies
build:
  memory: 4G   # Bazel itself
  memory_per_job: 3G
