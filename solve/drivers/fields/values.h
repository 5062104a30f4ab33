#pragma once

// What a fit's parameters make of its fields. The constants and the coefficients are the model's first
// parameters.

#include "autodiff/tape.h"
#include "core/model.h"

namespace jetspan::detail {

int fitted_count(const Model& model);

double root_mean_square(std::span<const double> values);

/// A row for each point: a formula's derivatives by the first `count` parameters, and then its value.
Matrix linearised(const Tape& tape, const Points& points, std::span<const double> parameters, Index count);

/// Turns such rows into rows [A b] for A c = b, where c is the change of the parameters from some centre, and
/// is `change` at present.
void recentre(Matrix& rows, std::span<const double> change);

/// The root mean square of each field at some points.
std::vector<double> field_sizes(const Model& model, const Points& points, std::span<const double> parameters);

}  // namespace jetspan::detail
