#pragma once

#include "solve/adapt/weak/march_scales.h"
#include "solve/adapt/weak/step_indicators.h"
#include "solve/forms/brief_data.h"
#include "solve/time/weak/step_clock.h"
#include "solve/time/weak/track.h"

namespace jetspan::detail::weak {

/// The parameters just before the end of the clock's step, since data may switch there.
Vector parameters_at_end(const Track& track, const StepClock& clock);

/// The errors in space and in time of the step that a track has last tried.
class StepErrors {
 public:
  /// The state of the march. All must outlive this.
  struct March {
    const Evolution& evolution;
    const Span& span;
    const StepClock& clock;
    const Stability& stability;
    MarchScales& scales;
    BriefData& brief;
    bool resolves_layers = false;  ///< A thin patch's error counts as if it filled the line.
  };
  explicit StepErrors(const March& march) : march_(march) {}

  /// Also updates the scales: by the whole step if `looks_ahead`.
  void assess(const Track& track, double target, bool looks_ahead);
  /// The mesh must hold the start of the step too.
  void include_past(const Track& track);
  /// The factor by which the error on a brick counts more, for being in a thin layer.
  double emphasis(const Brick& brick) const;

  Indicators in_space;
  TimeIndicator in_time;
  std::vector<double> factors;  ///< In the patches' errors, for how long they last.

 private:
  Indicators indicators_of(const System& system, const Vector& x, const std::optional<Vector>& parameters,
                           const std::vector<bool>& ignored);
  void include_stages(const Track& track);

  March march_;
  std::vector<double> weights_;  ///< The factors, and the emphasis on layers.
};

}  // namespace jetspan::detail::weak
