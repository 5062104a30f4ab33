#pragma once

// The errors that one step in time adds, in space and in time.

#include <map>

#include "core/problem/evolution.h"
#include "solve/adapt/weak/indicators.h"

namespace jetspan::detail::weak {

/// The space of a system's problem, and the time.
struct Span {
  explicit Span(const Evolution& evolution);
  double duration() const { return bounds.width(bounds.dimension() - 1); }

  Box bounds;  ///< With time as the last axis.
  int direction = 1;
};

/// What disturbances do on each patch of a factorised system.
struct Stability {
  /// `frequency` is that of the data.
  Stability(const System& system, const Span& span, double frequency);
  Stability() = default;

  /// The share of the span that an oscillation of at least that frequency may last for.
  double ringing(double frequency) const;

  double growth = 0;          ///< The mean rate at which they grow, where they do.
  bool is_unbounded = false;  ///< As in `Disturbances`, on some patch.
  std::vector<Vector3>
      wave_degrees;               ///< That the most unstable waves need, and those that the data may excite.
  std::map<int, double> lasting;  ///< As `ringing`, by the octave of the frequency.
};

/// For each patch, the factor by which its error counts in the L2 norm over the whole span. An error that the
/// equations damp lasts no longer than `age`, the time since the last switch, or than its own decay takes.
std::vector<double> persistence(const System& system, const Indicators& indicators, const Span& span,
                                double age);

/// Adds what the rules' errors in the sources will do to the solution. A narrow source may be integrated
/// badly on a patch where the solution itself looks smooth enough.
void add_load_errors(const System& system, const Vector& x, const Vector& parameters, const Span& span,
                     Indicators& indicators);

/// Of each unknown about its mean, in space and time. `polynomial` has a row for each degree in time.
Vector variations_over_step(const System& system, const Matrix& polynomial);

struct TimeIndicator {
  double error = 0;  ///< The first Legendre coefficient that is left out, as the last ones predict it.
  double decay = 0;  ///< From one to the next.
  double bend = 0;   ///< The deviation of the rate in the step, times its length.

  /// The stages miss the mean of the data by this share of their deviation, and so that of the rate. That
  /// error stays after the step, no coefficient shows it, and one more stage hardly lowers it.
  void include_aliasing(double share) {
    if (share * bend > error) *this = {share * bend, 1, bend};
  }
};

/// `scales` is zero for an unknown that does not count.
TimeIndicator time_indicator(const System& system, const Matrix& polynomial, const Vector& scales,
                             std::span<const double> factors);

}  // namespace jetspan::detail::weak
