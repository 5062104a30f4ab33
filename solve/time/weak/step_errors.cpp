#include "solve/time/weak/step_errors.h"

#include "linalg/product.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {

Vector parameters_at_end(const Track& track, const StepClock& clock) {
  return track.parameters_at(std::lerp(clock.time(), clock.end(), 1 - 1e-9));
}

double StepErrors::emphasis(const Brick& brick) const {
  if (!march_.resolves_layers) return 1;
  return std::min(policy.steps.most_emphasis, std::sqrt(march_.span.bounds.width(0) / brick.width(0)));
}

Indicators StepErrors::indicators_of(const System& system, const Vector& x,
                                     const std::optional<Vector>& parameters,
                                     const std::vector<bool>& ignored) {
  Indicators found = find_local_indicators(system, x, parameters, march_.scales.values(), ignored);
  if (parameters) add_load_errors(system, x, *parameters, march_.span, found);
  factors = persistence(system, found, march_.span,
                        march_.evolution.follows_fronts() ? march_.clock.duration() : march_.clock.age());
  weights_ = factors;
  for (int id = 0; id < system.patch_count(); ++id) {
    weights_[id] *= emphasis(system.space(id).partition->brick());
    found.patches[id].local *= weights_[id];
    found.patches[id].wave_degrees = march_.stability.wave_degrees[id];
  }
  return found;
}

void StepErrors::assess(const Track& track, double target, bool looks_ahead) {
  const System& system = track.system();
  const StepClock& clock = march_.clock;
  MarchScales& scales = march_.scales;
  const Vector at_end = parameters_at_end(track, clock);
  const Vector variations = variations_over_step(system, track.polynomial());
  if (looks_ahead)
    scales.look_ahead(
        variations,
        find_local_indicators(system, track.end(), at_end, variations, scales.is_constraint()).total());
  scales.admit(system, track.end(), variations, target);
  in_space = indicators_of(system, track.end(), at_end, scales.is_constraint());
  in_time =
      time_indicator(system, track.polynomial(), scales.in_time(in_space.scales, variations, true), weights_);
  // What has no rate, such as a Laplacian, may settle far more steeply after a switch, and lacks the last
  // degree then.
  if (clock.is_at_switch()) {
    const ConstMatrixView all = track.polynomial();
    const TimeIndicator others = time_indicator(system, copy_of(all.block(0, 0, all.rows - 1, all.cols)),
                                                scales.in_time(in_space.scales, variations, false), weights_);
    if (others.error > in_time.error) in_time = others;
  }
  if (clock.is_at_start()) include_past(track);
  include_stages(track);
  // With second rates, it is a velocity that is missed.
  if (in_time.error <= target)
    in_time.include_aliasing(
        march_.brief.aliasing(clock.time(), clock.end(), track.radau().nodes, track.radau().weights()) *
        (std::ranges::max(march_.evolution.orders) > 1 ? clock.duration() / clock.length() : 1));
}

// What moves needs patches all along its way. Every other stage stands for that.
void StepErrors::include_stages(const Track& track) {
  const std::vector<double> times = march_.clock.times(track.radau().nodes);
  std::vector<Indicators> all;
  for (int i = 1; i + 1 < std::ssize(times); i += 2)
    all.push_back(indicators_of(track.system(), track.stage(i), track.parameters_at(times[i]),
                                march_.scales.is_constraint()));
  if (!all.empty()) in_space.include(in_squares(all, 1.0 / static_cast<double>(all.size())));
}

void StepErrors::include_past(const Track& track) {
  std::vector<bool> algebraic = march_.scales.has_rate();
  algebraic.flip();
  in_space.include(indicators_of(track.system(), track.state(), std::nullopt, algebraic));
}

}  // namespace jetspan::detail::weak
