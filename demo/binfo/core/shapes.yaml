description: A Python extension that calls one of the libraries
source: {path: src/shapes}
depends: [circle]
build: {system: python}
tests:
  - {name: it imports, run: [python -m shapes]}
estimate: {cpu: 2s}
