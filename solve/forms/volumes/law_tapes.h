#pragma once

#include "autodiff/tape.h"
#include "core/problem/conservation_law.h"

namespace jetspan::detail::volumes {

/// What finite volumes evaluate of a conservation law. States are unknowns x points.
class LawTapes {
 public:
  /// Nothing unless the domain is a box, and each condition is on values at its sides.
  static std::optional<LawTapes> of(const Evolution& evolution);

  Matrix starts(const Points& points, std::span<const double> parameters) const;
  /// M(u).
  Matrix stored(const Points& points, const Matrix& states, std::span<const double> parameters) const;
  /// Solves M(u) = `stored` from the present states. False if that fails.
  bool recover(const Points& points, const Matrix& stored, Matrix& states,
               std::span<const double> parameters) const;

  /// `pairs` has the states below the faces, and then those above. The result has the flux of Harten, Lax and
  /// van Leer, and then the speed of the fastest wave, which is NaN where the law is not hyperbolic.
  Matrix fluxes(int axis, const Points& points, const Matrix& pairs,
                std::span<const double> parameters) const;
  bool has_sources() const { return has_sources_; }
  /// S(u), and then the rate at which it changes u.
  Matrix sources(const Points& points, const Matrix& states, std::span<const double> parameters) const;

  /// Changes states on the low or high side of an axis by the least that meets its conditions, in units of
  /// `scales`. False if that fails.
  bool constrain(int axis, int end, const Points& points, std::span<const double> scales, Matrix& states,
                 std::span<const double> parameters) const;

 private:
  LawTapes(const Evolution& evolution, ConservationLaw law);
  bool add_condition(const Model& instant, const Condition& condition);

  Tape starts_, stored_, correction_, sources_;
  std::vector<Tape> fluxes_;
  std::vector<std::array<std::vector<Tape>, 2>> conditions_;  ///< By axis and end.
  bool has_sources_ = false, stores_linearly_ = false;
};

}  // namespace jetspan::detail::volumes
