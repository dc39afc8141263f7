description: Four CMake projects in a diamond, a Python extension, a patch and a GPU gate
packages: [report, shapes, turbo]
