#pragma once

#include "core/problem/signals.h"
#include "solve/adapt/weak/step_indicators.h"
#include "solve/forms/brief_data.h"
#include "solve/time/weak/krylov_space.h"

namespace jetspan::detail::weak {

/// A solution over the whole span, on one mesh: a sum of vectors, each times a function of time.
struct Separated {
  std::unique_ptr<System> system;
  std::shared_ptr<const TimeFunctions> history;  ///< Orthonormal. The first is the constant 1.
  Matrix modes, signals;                         ///< A row for each of those.
  Vector start;
  Stability stability;
};

/// Solves a linear evolution with steady terms on one mesh after another, in a Krylov space. Each solve
/// starts with a shift that the last one found.
class ReducedMarch {
 public:
  /// The first two must outlive this. `parameters` are those of the signals' instant.
  ReducedMarch(Discretiser& discretiser, const Signals& signals, Vector parameters, BriefData& brief,
               Span span);

  enum class Role { answer, reference };
  /// `starts(points, order)` gives the values or the rates. A reference has a larger space than the last
  /// answer. Throws Unsuitable if the problem is better stepped.
  Separated solve(const PatchMesh& mesh, const std::function<Matrix(const Points&, int)>& starts,
                  double target, Role role);

  /// With the signals at these values.
  Vector parameters_with(std::span<const double> signals) const;

 private:
  void find_knots(BriefData& brief);
  void factorise(System& system, double shift);
  void check_suits(const System& system, const Stability& stability) const;
  double variation(const KrylovSpace& space, const System& system, const SmallSystem& small,
                   const TimeFunctions& solution) const;
  double resonant_error(const KrylovSpace& space, const System& system, const TimeFunctions& solution) const;
  TimeFunctions converge(KrylovSpace& space, System& system, double target, bool errors_last, Role role);
  double duration() const { return forcing_.knots.back() - forcing_.knots.front(); }

  Discretiser& discretiser_;
  const Signals& signals_;
  Vector parameters_;
  Span span_;
  int order_;
  Forcing forcing_;
  double frequency_ = 0;  ///< The highest of the data.
  double first_shift_ = 0;
  Index last_size_ = 0;  ///< Of the last answer's space.
  double shift_ = 0;     ///< Of the present factors.
  double scale_ = 0;     ///< The last solution's variation, in the space's norm.
};

}  // namespace jetspan::detail::weak
