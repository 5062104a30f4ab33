#include "solve/solution/budget.h"

#include <fmt/format.h>

#include "core/parallel.h"
#include "core/resources.h"

namespace jetspan::detail {

Budget::Budget(const Options& settings, Monitor& clock, Accelerator* card)
    : options(settings),
      monitor(clock),
      accelerator(card),
      threads(thread_count(settings.threads)),
      memory_budget(settings.max_memory > 0 ? 1e9 * settings.max_memory : default_memory_budget()) {}

void Budget::check_time() {
  if (has_solution && work > work_ceiling) throw Interrupted{};
  check_clock();
}

void Budget::check_clock() {
  if (!monitor.is_due()) return;
  // The first call after the stop starts the grace.
  double never = INFINITY;
  stopped_at_.compare_exchange_strong(never, monitor.own_seconds());
  if (!has_solution && monitor.own_seconds() <= 1.2 * stopped_at_ + 1) return;
  monitor.give_up();
  throw Interrupted{};
}

std::string Budget::memory_limit() const {
  return fmt::format("the memory budget of {:.3g} GB{}", memory_budget / 1e9,
                     accelerator != nullptr      ? " or the card's free memory"
                     : monitor.team() != nullptr ? " for each rank, or what one of them could allocate"
                                                 : "");
}

}  // namespace jetspan::detail
