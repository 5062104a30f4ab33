#pragma once

#include <cmath>

#include "core/interruption.h"
#include "core/monitor.h"
#include "solve/solution/outcome.h"

namespace jetspan::detail {

class Accelerator;

/// What one `auto` solve may spend, and what it has spent.
struct Budget {
  /// All must outlive this.
  Budget(const Options& settings, Monitor& clock, Accelerator* card = nullptr);
  /// A fresh budget on the same machine and clock.
  Budget(const Options& settings, const Budget& other) : Budget(settings, other.monitor, other.accelerator) {}

  /// Throws `Interrupted` if the solve should end. One that has no solution yet to end with gets a little
  /// longer.
  void check_time();
  /// The same, but only by the clock or a cancellation. Those differ between ranks, so this ends their team.
  void check_clock();

  /// What an `Interrupted` that is out of memory has run into, for a message.
  std::string memory_limit() const;

  /// Runs `solve` on a budget of its own with other settings, and counts its work here.
  template <class Solve>
  auto lend(const Options& settings, const Solve& solve) {
    Budget own(settings, *this);
    own.work_ceiling = work_ceiling - work;
    own.has_solution = has_solution;
    auto result = solve(own);
    work += own.work;
    has_solution = has_solution || own.has_solution;
    return result;
  }

  const Options& options;
  Monitor& monitor;
  Accelerator* accelerator;  ///< Null on the CPU.
  int threads;
  double memory_budget;  ///< Bytes.

  /// Operations so far, or their equal in other work. Decisions rest on this and not on the clock, so that
  /// runs repeat.
  double work = 0;
  double work_ceiling = INFINITY;  ///< For a solve that is only a trial.
  bool has_solution = false;
  const Mode* start = nullptr;  ///< The solution of a problem nearby, to start from.

 private:
  std::atomic<double> stopped_at_ = INFINITY;
};

}  // namespace jetspan::detail
