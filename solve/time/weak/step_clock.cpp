#include "solve/time/weak/step_clock.h"

#include <algorithm>
#include <utility>

#include "solve/forms/policy.h"

namespace jetspan::detail::weak {

StepClock::StepClock(const Evolution& evolution)
    : evolution_(&evolution), time_(evolution.first), end_(time_), last_switch_(time_), wanted_(duration()) {}

std::vector<double> StepClock::times(std::span<const double> shares) const {
  std::vector<double> all;
  for (const double share : shares) all.push_back(std::lerp(time_, end_, share));
  return all;
}

void StepClock::plan() {
  const double direction = evolution_->last > evolution_->first ? 1 : -1;
  const auto next =
      std::ranges::find_if(evolution_->switches, [&](double time) { return (time - time_) * direction > 0; });
  const double stop = next == evolution_->switches.end() ? evolution_->last : *next,
               room = std::abs(stop - time_);
  end_ = room <= 1.1 * wanted_ ? stop : time_ + direction * (room < 2 * wanted_ ? room / 2 : wanted_);
}

bool StepClock::shorten(double factor) {
  const double shortest = policy.steps.shortest * std::max(std::abs(time_), is_at_start() ? duration() : 0);
  wanted_ = std::max(shortest, length() / factor);
  return wanted_ < 0.99 * length();
}

bool StepClock::retreat() {
  return ++failures_ < policy.steps.most_failures && shorten(policy.steps.retreat);
}

void StepClock::advance(double growth, double longest) {
  if (std::exchange(failures_, 0) > 0) growth = 1;
  // A step that a switch cut short says nothing against the length that was planned.
  wanted_ = std::min(std::max(length() * growth, length() < 0.5 * wanted_ ? wanted_ : 0), longest);
  time_ = end_;
  if (std::ranges::count(evolution_->switches, time_) > 0) last_switch_ = time_;
}

}  // namespace jetspan::detail::weak
