#pragma once

// Where the error of a solution on weak patches comes from.
//
// A patch causes an error on itself, which the last coefficients and the jumps show, and *pollutes* the whole
// domain. The pollution of a mean of the solution is the patch's energy error times that of the adjoint
// solution (Becker and Rannacher, Acta Numerica 10, 2001), so it costs one more solve.

#include "solve/discrete/weak/system.h"

namespace jetspan::detail::weak {

struct PatchIndicator {
  double local = 0, pollution = 0;  ///< Relative to the unknowns' scales. The first adds up in squares.
  double decay = 0;                 ///< Of the coefficients from one degree to the next.
  bool must_split = false;          ///< No degree would help: there is a thin layer, or the rule is wrong.
  Vector3 blame{};                  ///< How much the last degree varies along each axis; 1 for the most.
  Vector3 lean{};                   ///< Where the last degrees are large, from -1 to 1 along each axis.
  Brick hull;                       ///< Of the part that these describe.
  /// Along each axis, the degree that the operator's free waves need.
  Vector3 wave_degrees{};
  /// The steepness of a layer that the conditions call for and that the patch cannot hold, or zero.
  Element::Sides layers{};
};

/// How many times as wide as a layer a patch of that degree may be, and still hold it.
double layer_depths(int degree);

struct Indicators {
  std::vector<PatchIndicator> patches;
  std::vector<double> by_unknown;  ///< The local errors of each of the form's unknowns.
  std::vector<double> scales;      ///< That they are relative to.
  double defect = 0;               ///< What the errors of the rules may add.

  double total() const;
  /// A patch's part of that.
  double share(int patch, double local_total) const;
  double local_total() const;
  /// Takes the larger of each patch's two.
  void include(const Indicators& other);
};

/// Each patch's local error is the root of `weight` times the sum of their squares. All else is as for the
/// largest of them.
Indicators in_squares(std::span<const Indicators> all, double weight);

/// What an unknown's error is relative to: its own variation or, in a mode, the norm of all primal unknowns.
enum class Measure { each, together };

/// The system must be factorised. Unknowns that are `ignored` count only in `by_unknown`. One that the
/// tolerance is not for matters only through the others, and is measured by the size that would balance them.
Indicators find_indicators(const System& system, const Vector& x, const Vector& probe,
                           const std::vector<bool>& ignored, Measure measure);

/// Of one instant, whose time is among the parameters: without pollution, and relative to at least those
/// scales. Without parameters, `x` need not meet the conditions, and its jumps do not count.
Indicators find_local_indicators(const System& system, const Vector& x,
                                 const std::optional<Vector>& parameters, const Vector& least_scales,
                                 const std::vector<bool>& ignored);

}  // namespace jetspan::detail::weak
