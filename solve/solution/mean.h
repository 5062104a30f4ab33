#pragma once

#include "core/model.h"
#include "solve/solution/field.h"

namespace jetspan::detail {

struct MeanOptions {
  double volume = 1;       ///< Of the domain.
  double uncertainty = 0;  ///< The field's relative error. Digits that this leaves open are not sought.
  int threads = 1;
};

/// The mean over the domain of an expression of the coordinates and a field, by adaptive cubature. Throws
/// InputError, without a place, if it cannot be found to six digits or to the field's own accuracy.
double mean_of(const Model& model, const Field& field, const Graph& graph, NodeId expression,
               MeanOptions options);

}  // namespace jetspan::detail
