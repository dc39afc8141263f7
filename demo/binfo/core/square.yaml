description: The other side, which a patch corrects
source: {path: src/square}
depends: [units]
build: {system: cmake}
estimate: {cpu: 1s}
