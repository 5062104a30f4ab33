#include "solve/adapt/weak/steering.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "solve/forms/policy.h"

namespace jetspan::detail::weak {

void Steering::restart(double target, bool could_grow) {
  last_growth_ = std::exchange(growth_, {{0, 1}});
  if (!could_grow || last_growth_.empty()) last_growth_ = growth_;
  nominal_ = target;
  factor_ = 1;
  first_distance_ = 0;
  target_ = planned(0);
}

// An error that is no larger than the early ones have by then grown to does no more harm than they do.
double Steering::planned(double progress) const {
  const double so_far = std::prev(last_growth_.upper_bound(progress))->second;
  const double care = std::min(policy.steps.most_care,
                               std::pow(last_growth_.rbegin()->second, 1 - policy.steps.growth_power));
  return std::clamp(nominal_ * std::pow(so_far, policy.steps.growth_power) / care,
                    std::min(nominal_, policy.weak.rounding_error),
                    std::max(nominal_, std::min(loosest_, policy.steps.early_share * tolerance_)));
}

// A complete solution of lower accuracy is worth more than an exact start.
void Steering::note(const Step& step) {
  if (first_distance_ == 0) first_distance_ = std::max(step.distance, policy.steps.own_distance * planned(0));
  if (const double grown = step.distance / first_distance_;
      grown > policy.steps.loosening * growth_.rbegin()->second)
    growth_[step.progress] = grown;
  const double plan = planned(step.progress),
               load = step.safety * step.distance /
                      (tolerance_ * std::lerp(policy.steps.early_share, 1.0, step.progress));
  const bool is_in_vain = step.distance > policy.steps.old_distance * plan;
  if (step.is_late)
    factor_ = std::min(1.5 * factor_, policy.controller.lost_error / plan);
  else if (load > 1 && step.errors_last && !is_in_vain)
    factor_ = std::max(factor_ / policy.steps.tightening, 1 / policy.steps.most_tightening);
  else if ((load < policy.steps.light_load || is_in_vain) && factor_ < 1)
    factor_ = std::min(factor_ * policy.steps.loosening, 1.0);
  target_ = factor_ * plan;
}

}  // namespace jetspan::detail::weak
