description: A library for newer GPUs only
source: {path: src/turbo}
gpus:
  supported: ["gfx11*", "gfx12*"]
  otherwise: skip
build: {system: cmake}
estimate: {cpu: 1s}
