#pragma once

#include "linalg/multifrontal.h"
#include "solve/discrete/weak/leaf.h"
#include "solve/solution/budget.h"

namespace jetspan::detail::weak {

/// A whole system on the budget's accelerator. The leaves are the lowest fronts of its plan, so the host
/// makes neither their matrices nor their factors.
class CardFactors {
 public:
  CardFactors() = default;
  /// `faces` is the plan above the leaves. A vector has each layout's own coefficients, and then its groups.
  CardFactors(const Budget& budget, std::span<const ElementLayout> layouts, const FrontPlan& faces);

  /// False if there is no accelerator, the system is too small for it, or it has declined.
  bool is_wanted() const { return system_.has_value(); }
  /// The leaves must be elliptic, and need no factors. False if it declines. Throws Interrupted.
  bool factorise(Budget& budget, std::span<const std::shared_ptr<const Leaf>> leaves);
  void release();

  /// As for `FrontFactors`. Entries beyond the plan's become zero.
  Vector solve(Vector x, Side side, int width) const;

 private:
  std::optional<Multifrontal> system_;
};

}  // namespace jetspan::detail::weak
