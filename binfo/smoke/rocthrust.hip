#include <thrust/device_vector.h>
#include <thrust/reduce.h>

#include "check.h"

int main() {
  thrust::device_vector<int> threes(1000, 3);
  EXPECT(thrust::reduce(threes.begin(), threes.end()) == 3000);
}
