#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "command.h"

namespace {

void tune_heap() {
#ifdef __GLIBC__
  // A solve frees its matrices and takes as much again, round after round. Given back to the system, that
  // memory would be faulted in anew each time.
  mallopt(M_MMAP_THRESHOLD, 1 << 25);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
}

}  // namespace

int main(int argc, char** argv) {
  tune_heap();
  return jetspan::cli::run_command(argc, argv);
}
