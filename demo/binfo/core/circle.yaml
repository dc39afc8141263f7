description: One side of the diamond
source: {path: src/circle}
depends: [units]
build: {system: cmake}
estimate: {cpu: 1s}
