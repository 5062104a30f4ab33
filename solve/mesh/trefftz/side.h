#pragma once

#include <functional>

#include "core/cut/arrangement.h"
#include "solve/forms/trefftz/operator.h"

namespace jetspan::detail::trefftz {

struct Spot {
  Vector3 point{}, normal{};
  double measure = 0;
};

/// A smooth piece of a surface that may bound the domain or divide its materials.
struct Side {
  /// Over the unit square, of which a curve reads only u. The measure is that for a unit of its parameters.
  std::function<Spot(double u, double v)> chart;
  Arrangement::Site site;
  bool may_bound = false, may_divide = false;
  /// In the plane: the same for sides that go on smoothly if their directions agree.
  int path = 0;
  std::shared_ptr<const Surface> own_surface;  ///< That the site points to, unless the arrangement has it.
};

/// A quadric in its principal axes:  sum of bends[k] y_k^2 + level,  with y_k = axes[k] . (x - center). The
/// bends descend in size.
struct PrincipalAxes {
  Vector3 center{}, bends{};
  std::array<Vector3, 3> axes{};
  double level = 0;
  int rank = 0;  ///< 0 for a plane, whose normal is the first axis.

  /// Throws Declined unless it is a plane, an ellipsoid or an elliptic cylinder.
  explicit PrincipalAxes(const Surface& surface);
  double radius(int k) const { return std::sqrt(-level / bends[k]); }
};

/// Each has one zone on either side, and one set of conditions, all along. Both throw Declined.
std::vector<Side> plane_sides(const Arrangement& arrangement, const Domain& domain, const Frame& frame);
/// These cover all boundaries and interfaces, and reach beyond them.
std::vector<Side> solid_sides(const Arrangement& arrangement, std::span<const Break> breaks);

}  // namespace jetspan::detail::trefftz
