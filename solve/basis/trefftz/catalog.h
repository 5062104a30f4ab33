#pragma once

#include <map>

#include "nn/multipoles.h"
#include "solve/forms/trefftz/operator.h"

namespace jetspan::detail::trefftz {

/// The independent solutions that an operator's adjugate makes of one family of multipoles, order by order.
/// They are in the operator's frame, round the origin. The lowest singular ones are the columns of the
/// fundamental solution.
class Catalog {
 public:
  /// With `radiates`, the unknowns are pairs of real and imaginary parts, and waves are the outgoing ones.
  /// Otherwise they are standing ones. The operator must outlive this.
  Catalog(const Operator& system, const Operator::Root& root, const MultipoleFamily& family, bool radiates);

  const MultipoleFamily& family() const { return family_; }
  /// How many there are up to an order. It makes them, and throws Declined if they need multipoles that have
  /// no values.
  int count(int order);
  /// A slot of each of those made so far, with derivatives along the frame's axes.
  const std::vector<Multipoles>& slot(Slot slot);
  /// By unknown: the adjugate's column for an equation, applied to `factor` times the singular function of
  /// order 0 and to its conjugate, if the root has one.
  std::vector<Multipoles> response(int equation, std::complex<double> factor) const;
  /// About the power of r of a solution.
  int exponent(int index) const { return exponents_[index]; }

 private:
  /// By unknown, over its scale.
  using Solution = std::vector<Multipoles>;

  void add_order();
  /// Of the real part of `factor` times a function.
  Solution image(int equation, const Multipole& function, std::complex<double> factor) const;
  std::vector<Solution> candidates(const Multipole& function) const;
  void keep_independent(const std::vector<Solution>& found);
  Index place(int unknown, const Multipole& function) const;

  const Operator& system_;
  int levels_;
  MultipoleFamily family_;
  bool radiates_;
  std::vector<Solution> solutions_;
  std::vector<int> exponents_, counts_;
  std::vector<std::vector<double>> span_;  ///< Orthonormal coefficients, with the span of the solutions'.
  std::map<Slot, std::vector<Multipoles>> slots_;
};

}  // namespace jetspan::detail::trefftz
