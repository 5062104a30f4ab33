#include "cuda/emulator/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "cuda/runtime.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#endif

namespace jetspan::detail::gpu {
namespace {

constexpr std::size_t address_space = std::size_t{1} << 34, gap = 512;
constexpr std::byte poison{0xFF};  // Eight of them are a NaN.

bool is_untouched(const std::byte* start) {
  ASAN_UNPOISON_MEMORY_REGION(start, gap);
  return std::all_of(start, start + gap, [](std::byte value) { return value == poison; });
}

}  // namespace

EmulatedMemory::Access::Access(const EmulatedMemory& memory) : memory_(memory) {
  if (mprotect(memory_.base_, memory_.end_, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
}

EmulatedMemory::Access::~Access() { mprotect(memory_.base_, memory_.end_, PROT_NONE); }

EmulatedMemory::EmulatedMemory(std::size_t capacity)
    : base_(static_cast<std::byte*>(
          mmap(nullptr, address_space, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      capacity_(capacity) {
  if (base_ == MAP_FAILED) throw std::bad_alloc();
}

EmulatedMemory::~EmulatedMemory() {
  ASAN_UNPOISON_MEMORY_REGION(base_, end_);
  munmap(base_, address_space);
}

void* EmulatedMemory::allocate(std::size_t bytes) {
  const std::size_t extent = (bytes / gap + 3) * gap;
  if (bytes > capacity_ - in_use_ || extent > address_space - end_)
    throw OutOfMemory("the GPU has too little free memory");
  std::byte* start = base_ + end_ + gap;
  end_ += extent;
  in_use_ += bytes;
  allocations_[start] = bytes;
  const Access access(*this);
  std::fill_n(start - gap, extent, poison);
  ASAN_POISON_MEMORY_REGION(start - gap, extent);
  ASAN_UNPOISON_MEMORY_REGION(start, bytes);
  return start;
}

void EmulatedMemory::release(void* start) noexcept {
  auto* first = static_cast<std::byte*>(start);
  const std::size_t bytes = allocations_.extract(first).mapped();
  const Access access(*this);
  if (!is_untouched(first - gap) || !is_untouched(first + bytes)) std::abort();
  std::fill_n(first, bytes, poison);
  ASAN_POISON_MEMORY_REGION(first - gap, bytes + 2 * gap);
  in_use_ -= bytes;
}

void EmulatedMemory::require_inside(const void* start, std::size_t bytes) const {
  const auto* first = static_cast<const std::byte*>(start);
  const auto place = allocations_.upper_bound(first);
  if (place == allocations_.begin() || first + bytes > std::prev(place)->first + std::prev(place)->second)
    throw std::logic_error("a range is not within one allocation on the device");
}

}  // namespace jetspan::detail::gpu
