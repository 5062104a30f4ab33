#pragma once

#include <optional>
#include <vector>

#include "autodiff/tape.h"
#include "core/model.h"
#include "nn/basis.h"
#include "solve/solution/budget.h"

namespace jetspan::detail::learned {

/// Residuals that hold at the same points.
struct Form {
  Tape tape;
  std::optional<Locus> locus;  ///< None inside the domain.
  /// If there is one, the residuals are the outputs on its lower face, which is the locus, less those on the
  /// upper.
  std::optional<int> periodic_axis;
  double share = 1;  ///< Of the interior's number of points.
  /// Points at which a given formula is far outside the range that random points see.
  Points witnesses;
};

/// A model compiled for the learned layer. The model must outlive it.
struct Forms {
  Forms(const Model& problem, Budget& budget);

  /// Whether a point of a form stays on its locus as one coordinate changes, until it leaves the domain or
  /// the locus's test fails.
  bool is_movable(const Form& form, const Points& points, Index i, int axis) const;
  /// Whether a point that has been moved so is still there.
  bool holds(const Form& form, const Points& points, Index i) const;

  const Model& model;
  int threads;
  InputMap map;
  std::vector<Form> all;      ///< The equations come first.
  std::optional<Form> guess;  ///< The unknowns less their guesses.
};

/// Whether the problem asks only for smooth functions, and for no constants.
bool suits(const Model& model);

}  // namespace jetspan::detail::learned
