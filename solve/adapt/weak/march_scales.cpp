#include "solve/adapt/weak/march_scales.h"

#include <algorithm>
#include <cmath>

#include "solve/forms/policy.h"

namespace jetspan::detail::weak {

MarchScales::MarchScales(const WeakForm& form, const Evolution& evolution)
    : form_(form), floors_(form.channels().unknowns), values_(floors_) {
  for (int i = 0; i < std::ssize(floors_); ++i) {
    has_rate_.push_back(evolution.orders[form.unknowns()[i]] > 0);
    is_auxiliary_.push_back(form.unknowns()[i] >= std::ssize(floors_) - evolution.instant.auxiliary_count);
    const bool is_pressure = !has_rate_[i] && i >= form.channels().primal;
    is_constraint_.push_back(is_pressure || is_auxiliary_[i]);
    has_pressure_ = has_pressure_ || is_pressure;
  }
}

double MarchScales::deviation(const ErrorEstimate& estimate, std::size_t unknown) const {
  return estimate.moments()[form_.unknowns()[unknown]].deviation();
}

bool MarchScales::lacks_variation(std::size_t unknown, double variation, double typical,
                                  double target) const {
  return is_auxiliary_[unknown] ||
         (has_pressure_ && variation < policy.estimate.negligible * target * typical);
}

Vector MarchScales::in_time(Vector in_space, const Vector& variations, bool with_rate) const {
  for (std::size_t i = 0; i < in_space.size(); ++i)
    in_space[i] = has_rate_[i] == with_rate && !is_constraint_[i] ? std::max(in_space[i], variations[i]) : 0;
  return in_space;
}

void MarchScales::restart(const ErrorEstimate& last, double exponent) {
  for (std::size_t i = 0; i < floors_.size(); ++i)
    floors_[i] = last.largest() < policy.estimate.no_digit ? deviation(last, i) * std::exp(-exponent) : 0;
  values_ = floors_;
}

void MarchScales::look_ahead(const Vector& variations, double error) {
  const double share = policy.steps.look_ahead / (1 + std::pow(error / policy.steps.doubtful_error, 2));
  for (std::size_t i = 0; i < floors_.size(); ++i) {
    if (has_rate_[i]) floors_[i] = std::max(floors_[i], share * variations[i]);
    values_[i] = std::max(values_[i], floors_[i]);
  }
}

void MarchScales::admit(const System& system, const Vector& end, const Vector& variations, double target) {
  const Vector typical = system.sizes(end).typical;
  for (std::size_t i = 0; i < values_.size(); ++i)
    if (lacks_variation(i, variations[i], typical[i], target)) values_[i] = std::max(values_[i], typical[i]);
}

void MarchScales::update(const Sizes& sizes, const Vector& used, const ErrorEstimate& so_far, double progress,
                         double target) {
  for (std::size_t i = 0; i < values_.size(); ++i)
    values_[i] = std::max({floors_[i], deviation(so_far, i) * std::sqrt(progress),
                           policy.estimate.rounding * sizes.typical[i] / target * 10,
                           lacks_variation(i, sizes.variations[i], sizes.typical[i], target)
                               ? used[i]
                               : std::min(sizes.variations[i], used[i])});
}

}  // namespace jetspan::detail::weak
