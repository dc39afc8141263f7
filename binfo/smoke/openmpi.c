/* Sums over all ranks. With an argument, rank 0 then sends the sum from GPU memory. */
#include <hip/hip_runtime_api.h>
#include <mpi.h>

#include "check.h"

int main(int argc, char **argv) {
  int rank, size, sum;
  OK(MPI_Init(&argc, &argv));
  OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
  OK(MPI_Comm_size(MPI_COMM_WORLD, &size));
  int share = rank + 1;
  OK(MPI_Allreduce(&share, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
  EXPECT(size == 2 && sum == 3);
  if (argc > 1) {
    void *on_gpu;
    OK(hipMalloc(&on_gpu, sizeof(int)));
    OK(hipMemcpy(on_gpu, &sum, sizeof(int), hipMemcpyHostToDevice));
    if (rank == 0) {
      OK(MPI_Send(on_gpu, 1, MPI_INT, 1, 0, MPI_COMM_WORLD));
    } else {
      OK(MPI_Recv(&share, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
      EXPECT(share == sum);
    }
  }
  return MPI_Finalize();
}
