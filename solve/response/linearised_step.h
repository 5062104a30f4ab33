#pragma once

#include "solve/discrete/weak/system.h"
#include "solve/time/radau.h"

namespace jetspan::detail::weak {

/// The equations of one Radau step, linearised at its stages X_i with the rates D X and D^2 X:
///
///     (A X)_i = K_i X_i + C_i (D X)_i + M_i (D^2 X)_i,   and B_i c for a change c of the first parameters.
///
/// A steady problem has one stage and no rates. A *batch* has a column for each problem, with the stages one
/// below another.
class LinearisedStep {
 public:
  struct Stage {
    Vector state, parameters;  ///< The state is followed by its rates. The form's shift is zero.
  };
  struct Timing {
    const Radau* radau = nullptr;
    double length = 0, shift = 0;  ///< Of the step, and of the system's factors.
    int order = 0;
  };

  /// The system is factorised near the stages or, if it `is_exact`, for the equations of all. It must outlive
  /// this. Throws Unsuitable if they are not elliptic.
  LinearisedStep(const System& system, std::span<const Stage> stages, bool is_exact, const Timing& timing);

  /// B c, for each row c.
  Matrix parameter_terms(ConstMatrixView changes) const;
  /// Adds B'X, as a row for each column.
  void add_parameter_gradients(const Matrix& batch, MatrixView gradients) const;
  /// C or M, stage by stage.
  Matrix rate_terms(int order, const Matrix& batch, Side side) const;
  /// With A or its transpose, to a relative accuracy. Throws Unsuitable if that fails.
  Matrix solve(const Matrix& batch, Side side, double accuracy) const;

 private:
  const Element& element(Index stage, int patch) const;
  /// Assembles `of_patch(stage, patch, local)` for every stage, where `local` is the patch's share of that
  /// stage of `batch`.
  template <class OfPatch>
  Matrix by_stages(const Matrix& batch, const OfPatch& of_patch) const;
  Matrix apply(const Matrix& batch, Side side) const;
  /// As if every stage had the system's equations.
  Matrix precondition(const Matrix& batch, Side side, double accuracy) const;
  Matrix precondition_steady(const Matrix& batch, Side side) const;
  /// For each entry of a vector, its share in a squared norm in which each unknown of `batch` has the size 1.
  /// With `only_rates`, those are left out that no rate term reads.
  Vector weights_for(const Matrix& batch, Side side, bool only_rates) const;

  const System& system_;
  std::span<const Stage> stages_;
  Timing timing_;
  Index size_;
  std::array<std::vector<bool>, 2> has_rate_;     ///< For each unknown, and for each equation.
  std::vector<std::optional<Element>> elements_;  ///< By stage and patch, unless the system's serve.
};

/// Combinations of the vectors that stand one below another in a batch: one for each row of `factors`.
Matrix mixed(ConstMatrixView factors, const Matrix& batch);

}  // namespace jetspan::detail::weak
