#include "solve/verify/blow_up.h"

#include <fmt/format.h>

#include <utility>

#include "solve/forms/policy.h"

namespace jetspan::detail {

void BlowUpWatch::note(double time, const std::vector<double>& sizes, bool fits_well, bool is_outgrown) {
  length_ = std::abs(time - std::exchange(time_, time));
  sizes_ = sizes;
  is_evident_ = is_evident_ && fits_well;
  if (!early_sizes_.empty() && length_ <= policy.blow_up.tiny * std::abs(time_ - since_)) return;
  early_sizes_ = sizes;
  is_evident_ = !is_outgrown;
}

std::optional<std::size_t> BlowUpWatch::grown_by(double factor) const {
  for (std::size_t k = 0; k < sizes_.size() && is_evident_; ++k)
    if (sizes_[k] > factor * early_sizes_[k] && early_sizes_[k] > 0) return k;
  return std::nullopt;
}

bool BlowUpWatch::is_growing() const { return grown_by(policy.blow_up.growing).has_value(); }

std::optional<Failure> BlowUpWatch::verdict(bool is_stuck) const {
  const bool vanishes = length_ < policy.blow_up.vanishing * std::abs(time_ - since_) && time_ != last_;
  const std::optional<std::size_t> unknown =
      grown_by(is_stuck ? policy.blow_up.last_growth : policy.blow_up.growth);
  if (!unknown || !(is_stuck || vanishes)) return std::nullopt;
  const int axis = model_->time_axis.value_or(0);
  return Failure{Status::ill_posed,
                 fmt::format("{0} blows up: it grows without bound as {1} nears {2:.6g}, so no solution "
                             "reaches {1} = {3:g}. End the range of {1} sooner",
                             model_->unknowns[*unknown], model_->coordinates[axis],
                             model_->map_of(axis).position(time_), model_->map_of(axis).position(last_)),
                 (time_ - first_) / (last_ - first_)};
}

}  // namespace jetspan::detail
