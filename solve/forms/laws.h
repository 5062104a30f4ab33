#pragma once

#include "core/model.h"
#include "linalg/matrix.h"
#include "solve/forms/given_formulas.h"

namespace jetspan::detail {

/// The parts of a problem's formulas that are functions of one unknown's value alone, such as a heat
/// capacity. A narrow feature of one, such as a latent heat, may lie between the values that the unknown has
/// at the points.
class Laws {
 public:
  explicit Laws(const Model& model);

  /// Whether none can hide anything.
  bool empty() const { return by_unknown_.empty(); }
  /// `values` are the model's unknowns x the points of a rule on a connected set. The first `unseen` points
  /// only tell how far the values reach, as the start of a step does.
  bool hide(ConstMatrixView values, Index unseen = 0) const;

 private:
  std::vector<std::pair<int, GivenFormulas>> by_unknown_;  ///< With the value as their coordinate.
};

}  // namespace jetspan::detail
