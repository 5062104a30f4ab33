#pragma once

#include <atomic>
#include <list>
#include <memory>

#include "cuda/runtime.h"

namespace jetspan::detail::gpu {

/// Lends out arrays on the device and keeps those that come back, because allocating waits for the whole card
/// and costs as much as factorising a small system. It holds no more arrays than were once lent together.
class Arenas {
  struct Arena {
    Arena(Buffer<double> memory, Index count) : buffer(std::move(memory)), size(count) {}
    Buffer<double> buffer;
    Index size;
    std::atomic<bool> lent = false;
  };
  struct GiveBack {
    Arena* arena;
    void operator()(double* /*start*/) const { arena->lent = false; }
  };

 public:
  /// It may end while work on it is queued: the next user's work comes later in the same queue.
  using Loan = std::unique_ptr<double, GiveBack>;

  explicit Arenas(Runtime& runtime) : runtime_(runtime) {}

  /// Two arrays with undefined contents. Throws OutOfMemory only if there is no room for both even at
  /// exactly these sizes, with no idle array held.
  std::pair<Loan, Loan> borrow(Index first, Index second);

 private:
  static Loan lend(Arena& arena);
  Arena& reuse_or_allocate(Index count);
  Arena& allocate(Index count);

  Runtime& runtime_;
  std::list<Arena> arenas_;  ///< Smallest first.
};

}  // namespace jetspan::detail::gpu
