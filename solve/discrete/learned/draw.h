#pragma once

#include <vector>

#include "solve/discrete/learned/approximation.h"
#include "solve/discrete/learned/context.h"

namespace jetspan::detail::learned {

/// Points of one form. `points.weights` are the factors of their rows.
struct Sample {
  const Form* form = nullptr;
  Points points;
  Index even_count = 0;  ///< The first so many are spread evenly, and their squared weights add up to 1.
};

enum class Purpose {
  fit,      ///< With the context's hard points.
  check,    ///< Only fresh points.
  measure,  ///< Only even ones.
  verify,   ///< With the witnesses themselves, which no fit may get: it could meet one and miss all round it.
};

/// New random points, about `count` of them evenly spread. Some more lead to the centre, the corners, the
/// extremes of the features, and the witnesses.
Sample draw(Context& context, const Form& form, Index count, std::span<const Feature> features,
            Purpose purpose);

/// A sample of every form, for a layer of `size` numbers.
std::vector<Sample> draw_all(Context& context, Index size, std::span<const Feature> features,
                             Purpose purpose);

/// Where in [-1, 1] a Legendre series is about furthest from zero.
double peak(std::span<const double> series);

/// The evenly spread ones.
Points even_points(const Sample& sample);

/// Shifts and scales each feature, so that it fills [-1, 1] at the points. That changes the terms.
void normalise(const InputMap& map, std::span<const Sample> samples, std::span<Feature> features);

}  // namespace jetspan::detail::learned
