// Keeps a setting in a descriptor, which rocSPARSE holds. With an argument, also converts indices on the GPU.
#include <hip/hip_runtime_api.h>
#include <hipsparse/hipsparse.h>

#include "check.h"

int main(int argc, char **) {
  hipsparseMatDescr_t matrix;
  OK(hipsparseCreateMatDescr(&matrix));
  OK(hipsparseSetMatIndexBase(matrix, HIPSPARSE_INDEX_BASE_ONE));
  EXPECT(hipsparseGetMatIndexBase(matrix) == HIPSPARSE_INDEX_BASE_ONE);
  if (argc == 1) return 0;

  int *rows;
  OK(hipHostMalloc(&rows, 6 * sizeof(int)));
  int *offsets = rows + 3;
  rows[0] = 0, rows[1] = 0, rows[2] = 1;
  hipsparseHandle_t handle;
  OK(hipsparseCreate(&handle));
  OK(hipsparseXcoo2csr(handle, rows, 3, 2, offsets, HIPSPARSE_INDEX_BASE_ZERO));
  OK(hipDeviceSynchronize());
  EXPECT(offsets[0] == 0 && offsets[1] == 2 && offsets[2] == 3);
}
