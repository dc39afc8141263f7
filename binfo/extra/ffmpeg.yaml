description: Audio and video codecs, as libraries and programs
license: LGPL-2.1-or-later
source:
  git: https://github.com/FFmpeg/FFmpeg
  rev: n7.1.5
exclude: [share/ffmpeg/examples/*]
host: [gcc, make, nasm, zlib]
build:
  system: autotools
  mirror: false
  options:
    enable-shared: ""
    disable-static: ""
    disable-autodetect: ""   # or the result would depend on what the host happens to have
    enable-zlib: ""
    disable-debug: ""
    disable-doc: ""
  memory_per_job: 500M
estimate: {cpu: 15m, serial: 15s, disk: 100M}
tests:
  - name: video survives a lossless round trip
    run:
      - ffmpeg -nostdin -v error -f lavfi -i testsrc=duration=1:size=64x48 -pix_fmt yuv420p -f rawvideo before
      - ffmpeg -nostdin -v error -f rawvideo -s 64x48 -i before -c:v ffv1 clip.mkv
      - ffmpeg -nostdin -v error -i clip.mkv -f rawvideo after
      - test -s before
      - cmp before after
      - ffprobe -version | grep -F -- --disable-autodetect
releases:
  rocm-6.4-debian:
    source:
      debian: {source: ffmpeg, version: "7:7.1.5-0+deb13u1", file: ffmpeg_7.1.5.orig.tar.xz}
      sha256: de668509caf9e35e3cd162473441fdb29538c6d96ed080292b3cf9e6fc5d558f
    build:
      options:
        enable-small: ""   # all codecs stay, but compile sooner
    estimate: {cpu: 10m}
