#pragma once

#include "linalg/front.h"
#include "solve/discrete/weak/element.h"

namespace jetspan::detail::weak {

using Vector = std::vector<double>;

/// A patch's equations, with its own coefficients condensed.
struct Leaf {
  struct Factors {
    Front front;
    Matrix complement;
    bool symmetric = true;  ///< Of the complement.
    double flops = 0;
  };

  /// It has no factors yet.
  Leaf(ElementLayout layout, std::span<const double> state, std::span<const double> parameters);
  /// Makes them, if the element is elliptic.
  void condense();

  Element element;
  std::vector<Index> shared;  ///< As from the layout.
  /// Of a linear problem: the residual at the state, and the matrix times a fixed random vector.
  Vector start, fingerprint;
  std::shared_ptr<const Factors> factors;  ///< Leaves with one matrix share them.
};

/// For each leaf, the one whose factors it is to have: itself, or another with the same matrix up to
/// rounding, as patches have that are shifted copies. One that has factors is preferred, and then the first.
/// Null ones are passed over.
std::vector<int> find_originals(std::span<const std::shared_ptr<const Leaf>> leaves);

}  // namespace jetspan::detail::weak
