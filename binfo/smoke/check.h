#pragma once
#include <stdio.h>
#include <stdlib.h>

/* For calls that return a status in which zero means success, as all of ROCm's do. */
#define OK(call)                                          \
  do {                                                    \
    int status_ = (int)(call);                            \
    if (status_ != 0) {                                   \
      fprintf(stderr, "%s gave %d\n", #call, status_);    \
      exit(1);                                            \
    }                                                     \
  } while (0)

#define EXPECT(condition)                                 \
  do {                                                    \
    if (!(condition)) {                                   \
      fprintf(stderr, "not true: %s\n", #condition);      \
      exit(1);                                            \
    }                                                     \
  } while (0)
