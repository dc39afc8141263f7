# Every GPU that can be chosen. ROCm's libraries have no kernels for those with `runs_as`: the SDK
# is built for that compatible GPU, and env_rocm.sh makes the runtime treat the card as one.
gfx900: {family: GCN 5, products: "MI25, Vega 10"}
gfx906: {family: GCN 5.1, products: "MI50, MI60, Radeon VII, Pro VII"}
gfx908: {family: CDNA, products: MI100}
gfx90a: {family: CDNA 2, products: "MI210, MI250, MI250X"}
gfx90c: {family: GCN 5, products: "Renoir, Cezanne", integrated: true, runs_as: gfx900}
gfx942: {family: CDNA 3, products: "MI300A, MI300X, MI325X"}
gfx950: {family: CDNA 4, products: "MI350X, MI355X"}
gfx1010: {family: RDNA, products: RX 5700}
gfx1011: {family: RDNA, products: Pro V520, runs_as: gfx1010}
gfx1012: {family: RDNA, products: "RX 5500, Pro W5500"}
gfx1030: {family: RDNA 2, products: "RX 6800, 6800 XT, 6900 XT, 6950 XT, PRO W6800, V620"}
gfx1031: {family: RDNA 2, products: "RX 6700, 6700 XT, 6750 XT", runs_as: gfx1030}
gfx1032: {family: RDNA 2, products: "RX 6600, 6600 XT, 6650 XT", runs_as: gfx1030}
gfx1033: {family: RDNA 2, products: Van Gogh, integrated: true, runs_as: gfx1030}
gfx1034: {family: RDNA 2, products: RX 6500 XT, runs_as: gfx1030}
gfx1035: {family: RDNA 2, products: Radeon 680M, integrated: true, runs_as: gfx1030}
gfx1036: {family: RDNA 2, products: Raphael, integrated: true, runs_as: gfx1030}
gfx1100: {family: RDNA 3, products: "RX 7900 XTX, XT, GRE, PRO W7900, W7800"}
gfx1101: {family: RDNA 3, products: "RX 7800 XT, 7700 XT, PRO W7700, V710"}
gfx1102: {family: RDNA 3, products: "RX 7600, 7700S"}
gfx1103: {family: RDNA 3, products: Radeon 780M, integrated: true}
gfx1150: {family: RDNA 3.5, products: Strix Point, integrated: true}
gfx1151: {family: RDNA 3.5, products: "Strix Halo, Radeon 8060S", integrated: true}
gfx1152: {family: RDNA 3.5, products: Krackan, integrated: true}
gfx1153: {family: RDNA 3.5, products: Radeon 820M, integrated: true}
gfx1200: {family: RDNA 4, products: "RX 9060, 9060 XT"}
gfx1201: {family: RDNA 4, products: "RX 9070, 9070 XT, AI PRO R9700"}
