#include "solve/adapt/weak/march_errors.h"

#include "solve/forms/policy.h"

namespace jetspan::detail::weak {

void MarchErrors::add(const System& system, const Indicators& in_space, const TimeIndicator& in_time,
                      double share, double time, int more_degrees) {
  left_.add({.weight = share * in_time.error * in_time.error,
             .mean = std::min(in_time.decay, policy.steps.most_time_decay)});
  for (int id = 0; id < system.patch_count(); ++id) {
    const PatchIndicator& patch = in_space.patches[id];
    const double square = share * patch.local * patch.local;
    left_.add({.weight = square,
               .mean = std::min(std::pow(patch.decay, more_degrees), policy.steps.most_space_decay)});
    if (square <= worst_square_) continue;
    worst_square_ = square;
    const Vector3 point = system.space(id).partition->parts()[0].witness;
    worst_place.assign(point.begin(), point.begin() + system.form().channels().dimension);
    worst_time = time;
  }
  largest_indicator = std::max({largest_indicator, in_space.total(), in_time.error});
  defect = std::hypot(defect, in_space.defect * std::sqrt(share));
}

double MarchErrors::safety(bool have_grown) const {
  const double share = std::min(left_.mean, policy.weak.largest_left);
  return std::max(have_grown ? 1 : policy.steps.least_safety, policy.steps.safety * share / (1 - share));
}

}  // namespace jetspan::detail::weak
