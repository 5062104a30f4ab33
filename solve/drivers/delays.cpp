#include "solve/drivers/delays.h"

#include "jetspan/errors.h"
#include "solve/solution/past.h"
#include "solve/time/slabs.h"

namespace jetspan::detail {

Attempt with_delays(Budget& budget, const Model& model, Device& device, Couplings allowed) {
  if (!model.has_delay()) return best_attempt(budget, model, device, allowed);
  const Model bound = with_past(model);
  const int time = model.time_axis.value_or(0);
  const auto is_later = [&](const Condition& condition) {
    return std::ranges::any_of(condition.locus.fixed, [&](Locus::Fixed plane) {
      return plane.axis == time && plane.value != model.domain.bounds().lo[time];
    });
  };
  if (!least_squares::can_march(least_squares::Operators(bound)) ||
      std::ranges::any_of(model.conditions, is_later))
    throw InputError(
        "a delay needs an initial value problem, in which some unknown has a rate. There can be no condition "
        "at a later time, no 'periodic t', no integral over the time, and no fitted constant without "
        "[[data]]");
  Attempt attempt = best_attempt(budget, bound, device, Couplings::least_squares);
  attempt.result.unmet = nullptr;
  return attempt;
}

}  // namespace jetspan::detail
