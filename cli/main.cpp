#include <cstdint>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "command.h"

namespace {

void tune_heap() {
#ifdef __GLIBC__
  // A solve frees its matrices and takes as much again, round after round. Given back to the system, that
  // memory would be faulted in anew each time.
  mallopt(M_MMAP_THRESHOLD, 1 << 25);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  // A short solve spends a fifth of its time on faults of small pages. So the heap grows, untouched, by
  // enough for one, which is asked to be of huge pages. A block that is never used leads up to the first of
  // those.
  constexpr std::uintptr_t huge_page = 1 << 21, reserve = 256 * huge_page;
  char* first = static_cast<char*>(sbrk(0));
  mallopt(M_TOP_PAD, reserve);
  [[maybe_unused]] static void* volatile lead =
      std::malloc(2 * huge_page - reinterpret_cast<std::uintptr_t>(first) % huge_page - (1 << 12));
  mallopt(M_TOP_PAD, 1 << 17);
  if (char* end = static_cast<char*>(sbrk(0)); end > first) madvise(first, end - first, MADV_HUGEPAGE);
#endif
}

}  // namespace

int main(int argc, char** argv) {
  tune_heap();
  return jetspan::cli::run_command(argc, argv);
}
