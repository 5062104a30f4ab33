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
  sums_.resize(in_space.scales.size());
  for (std::size_t i = 0; i < sums_.size(); ++i)
    sums_[i] = std::hypot(sums_[i], std::max(in_space.total(), in_time.error) * in_space.scales[i]);
  defect = std::hypot(defect, in_space.defect * std::sqrt(share));
}

double MarchErrors::summed(const WeakForm& form, const ErrorEstimate& estimate) const {
  double largest = 0;
  for (int i = 0; i < std::ssize(sums_); ++i)
    if (const int unknown = form.unknowns()[i]; !form.waives(i) && estimate.norm(unknown) > 0)
      largest = std::max(largest,
                         sums_[i] * std::sqrt(estimate.moments()[unknown].weight) / estimate.norm(unknown));
  return largest;
}

double MarchErrors::safety(bool have_grown) const {
  const double share = std::min(left_.mean, policy.weak.largest_left);
  return std::max(have_grown ? 1 : policy.steps.least_safety, policy.steps.safety * share / (1 - share));
}

}  // namespace jetspan::detail::weak
