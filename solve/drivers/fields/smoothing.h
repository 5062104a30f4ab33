#pragma once

#include "core/model.h"
#include "linalg/gaussian_fit.h"

namespace jetspan::detail {

/// What is assumed before the readings: how a field's coefficients fall with their degree, and the readings'
/// noise.
struct Smoothing {
  struct Decay {
    int law = 0;           ///< Among the policy's ratios, its powers, and then some bands.
    double amplitude = 1;  ///< The standard deviation of a coefficient of degree 1.
  };
  std::vector<Decay> decays;  ///< By field.
  double noise = 1;           ///< Times the readings' sigmas, if they have any.
  double score = -INFINITY;   ///< In a search.

  /// The standard deviation of each fitted constant and coefficient. `units` are their rough sizes.
  std::vector<double> priors(const Model& model, std::span<const double> units) const;
  /// For a note, such as "fall by 3.3 with each degree".
  std::string law_text(std::size_t field) const;
};

/// The linearised readings and bindings of a fit.
struct FitRows {
  const Model& model;
  const GaussianRows &readings, &bindings;
  std::span<const double> units;

  GaussianFit fit(const Smoothing& smoothing) const;
};

/// The smoothing that makes the rows likeliest with the readings' sigmas or, without any, that
/// cross-validation finds from there. Its noise stays within `noise`. The search begins at `start` or, if it
/// `surveys`, at the best of all.
Smoothing choose_smoothing(const FitRows& rows, Smoothing start, Interval noise, bool surveys);

/// S, such that S'S is the covariance of the true parameters about `centre`. That is the mean over the
/// smoothings that the rows allow, since the chosen one is only an estimate.
Matrix spread_about(const FitRows& rows, const Smoothing& chosen, Interval noise,
                    std::span<const double> centre);

}  // namespace jetspan::detail
