#pragma once

#include "autodiff/tape.h"
#include "core/model.h"
#include "solve/solution/field.h"

namespace jetspan::detail {

struct MeanOptions {
  double volume = 1;       ///< Of the domain.
  double uncertainty = 0;  ///< The field's relative error. Digits that this leaves open are not sought.
  int threads = 1;
  /// Set by a caller that states the error. In many coordinates this is then the aim, and no error is
  /// refused.
  std::optional<double> accuracy;
};

struct Mean {
  double value = NAN;
  double error = 0, size = 0;  ///< Only from lattices. The size is the mean of the absolute value.
};

/// Rules that are products along the axes are out of reach with more coordinates than this.
constexpr int most_product_axes = 6;

/// The mean over the domain of an expression of the coordinates and a field, by adaptive cubature or on
/// lattices. Throws InputError, without a place, if it cannot be found to six digits or to the field's own
/// accuracy.
Mean mean_of(const Model& model, const Field& field, const Graph& graph, NodeId expression,
             MeanOptions options);

}  // namespace jetspan::detail
