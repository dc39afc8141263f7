/* Solves a system with LAPACK and multiplies the solution back with BLAS. */
#include "check.h"

void dgesv_(int *n, int *nrhs, double *a, int *lda, int *pivots, double *b, int *ldb, int *info);
double cblas_ddot(int n, const double *x, int incx, const double *y, int incy);

static int near(double a, double b) { return a - b < 1e-12 && b - a < 1e-12; }

int main(void) {
  int n = 2, one = 1, pivots[2], info;
  double a[] = {2, 1, 1, 3}, first_row[] = {2, 1}, x[] = {4, 7};
  dgesv_(&n, &one, a, &n, pivots, x, &n, &info);
  EXPECT(info == 0 && near(x[0], 1) && near(x[1], 2));
  EXPECT(near(cblas_ddot(n, first_row, 1, x, 1), 4));
}
