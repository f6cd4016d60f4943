#include <unistd.h>

#include "acts.h"

int library_leaf(int value) {
  return value + 1;
}

int library_visit(int (*visit)(int), int value) {
  return visit(value) + 1;
}

int library_nap(int milliseconds) {
  return usleep(milliseconds * 1000) + 1;
}
