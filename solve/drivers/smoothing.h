#pragma once

#include "core/model.h"
#include "linalg/gaussian_fit.h"

namespace jetspan::detail {

/// What is assumed before the readings: how a field's coefficients fall with their degree, and the readings'
/// noise.
struct Smoothing {
  struct Decay {
    int law = 0;           ///< Among the policy's ratios, and then its powers.
    double amplitude = 1;  ///< The standard deviation of a coefficient of degree 1.
  };
  std::vector<Decay> decays;  ///< By field.
  double noise = 1;           ///< Times the readings' sigmas, if they have any.
  double score = -INFINITY;  ///< In a search.

  /// The standard deviation of each fitted constant and coefficient. `units` are their rough sizes.
  std::vector<double> priors(const Model& model, std::span<const double> units) const;
  /// For a note, such as "fall by 3.3 with each degree".
  std::string law_text(std::size_t field) const;
};

/// The smoothing that makes the rows likeliest with the readings' sigmas or, without any, that cross-validation finds from there. The search begins at `start`. Its noise stays within `noise`.
Smoothing choose_smoothing(const Model& model, const GaussianRows& readings, const GaussianRows& bindings,
                           std::span<const double> units, Smoothing start, Interval noise);

}  // namespace jetspan::detail
