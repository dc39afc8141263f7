# Makes the mirror of Debian's PyTorch ready for setup.py. $1 is Debian's packaging folder.
# Every build runs this, so a file whose content stays must keep its time.
cd "$SRC_DIR"

ln -sfn "$1/pocketfft" third_party/pocketfft
# Only the headers: build_amd.py rewrites Kineto's CMakeLists.txt, and would do so in the work tree.
mkdir -p third_party/kineto/libkineto
ln -sfn "$1/kineto/libkineto/include" third_party/kineto/libkineto/include
# CMake wants these folders to exist. This build takes their headers from the host, or needs none.
mkdir -p third_party/{cpp-httplib,flatbuffers/include,nlohmann/include,opentelemetry-cpp/api/include}

python tools/amd_build/build_amd.py > "$BUILD_DIR/hipify.log"

# The header in the source refuses any FlatBuffers but 23.3.3.
schema=torch/csrc/jit/serialization/mobile_bytecode
flatc --cpp --gen-mutable --scoped-enums -o "$TMPDIR" $schema.fbs
cmp -s "$TMPDIR/mobile_bytecode_generated.h" ${schema}_generated.h ||
  cp "$TMPDIR/mobile_bytecode_generated.h" ${schema}_generated.h
