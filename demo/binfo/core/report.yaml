description: The program at the top of the diamond
source: {path: src/report}
depends: [circle, square]
optional: [turbo]
build:
  system: cmake
  options:
    GPUS: "{{ gpus | join(' ') }}"
    WITH_TURBO: "{{ 'ON' if has('turbo') else 'OFF' }}"
tests:
  - {name: the patch is in the program, run: [report | grep "square.* 9.00"]}
estimate: {cpu: 1s}
