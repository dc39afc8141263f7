description: The base of the diamond
source: {path: src/units}
host: [gcc]
build: {system: cmake}
estimate: {cpu: 1s}
