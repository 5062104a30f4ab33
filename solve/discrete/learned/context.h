#pragma once

#include <vector>

#include "core/random.h"
#include "solve/forms/learned/forms.h"
#include "solve/forms/learned/policy.h"
#include "solve/solution/budget.h"

namespace jetspan::detail::learned {

/// What the stages of one solve share.
struct Context {
  Budget& budget;
  Forms forms;
  Random random;
  /// The size of each unknown's variation, as far as it is known.
  std::vector<double> scales = std::vector<double>(forms.model.unknown_count(), 1.0);
  /// For each form, points that a fit has got wrong, with their weights. Later fits include them.
  std::vector<Points> hard_points = std::vector<Points>(forms.all.size());
  /// The last residual at fresh points, relative to the scales.
  double residual = 1;

  const Model& model() const { return forms.model; }
  /// Counts operations. Throws Interrupted.
  void spend(double operations) {
    budget.work += operations;
    budget.check_time();
  }
};

}  // namespace jetspan::detail::learned
