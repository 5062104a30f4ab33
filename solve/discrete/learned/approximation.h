#pragma once

#include <vector>

#include "nn/learned_layer.h"
#include "solve/forms/learned/forms.h"
#include "solve/solution/field.h"

namespace jetspan::detail::learned {

/// A learned layer with its output weights. Each term belongs to one unknown.
struct Approximation {
  LearnedUnits units;
  std::vector<int> owners;
  std::vector<double> weights;
  Index essential = 0;  ///< The first so many terms matter far more than the residual does.

  Index term_count() const { return std::ssize(owners); }
  Index hidden_count() const { return std::ssize(units.hidden()); }
  /// All that is solved for.
  Index size() const { return term_count() + hidden_count(); }

  /// With a weight of zero.
  void add(int owner, Term term);
  /// Unknowns x terms.
  Matrix weight_matrix(int unknowns) const;
  /// Slots x points.
  Matrix evaluate(const Forms& forms, const Points& points, std::span<const Slot> slots) const;
  /// Unknowns x points.
  Matrix values(const Forms& forms, const Points& points) const;
  Field field(const Forms& forms, double error) const;
};

}  // namespace jetspan::detail::learned
