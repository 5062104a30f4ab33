#include "cuda/arenas.h"

#include <algorithm>

namespace jetspan::detail::gpu {

std::pair<Arenas::Loan, Arenas::Loan> Arenas::borrow(Index first, Index second) {
  try {
    Loan loan = lend(reuse_or_allocate(first));
    return {std::move(loan), lend(reuse_or_allocate(second))};
  } catch (const OutOfMemory&) {
    arenas_.remove_if([](const Arena& arena) { return !arena.lent; });
    Loan loan = lend(allocate(first));
    return {std::move(loan), lend(allocate(second))};
  }
}

Arenas::Loan Arenas::lend(Arena& arena) {
  arena.lent = true;
  return {arena.buffer.data(), GiveBack{&arena}};
}

Arenas::Arena& Arenas::reuse_or_allocate(Index count) {
  auto outgrown = arenas_.end();
  for (auto arena = arenas_.begin(); arena != arenas_.end(); ++arena) {
    if (arena->lent) continue;
    if (arena->size >= count) return *arena;
    outgrown = arena;
  }
  if (outgrown != arenas_.end()) arenas_.erase(outgrown);
  // Meshes grow a little at a time, but much spare room could crowd out the next factors.
  return allocate(count + std::min(count / 2, runtime_.limits().matrix_doubles / 16));
}

Arenas::Arena& Arenas::allocate(Index count) {
  Buffer<double> buffer(runtime_);
  buffer.reserve(std::max<Index>(count, 1));  // A loan of a null pointer would never be given back.
  const auto larger = std::ranges::find_if(arenas_, [&](const Arena& other) { return other.size > count; });
  return *arenas_.emplace(larger, std::move(buffer), count);
}

}  // namespace jetspan::detail::gpu
