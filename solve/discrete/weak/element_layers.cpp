// A layer at a boundary with a condition on the flux changes the slope, and hardly the value. No jump shows
// it.

#include "solve/discrete/weak/element.h"

namespace jetspan::detail::weak {

Element::Sides Element::slope_misses(std::span<const double> state, std::span<const double> parameters,
                                     std::span<const double> slopes) const {
  Sides misses{};
  Matrix lifted = lift(state).channels;
  lift_boundary_data(lifted, parameters);
  for (const Boundary& boundary : boundaries_) {
    const SkinSpace& space = *boundary.space;
    if (boundary.has_values || boundary.joint != nullptr || !space.skin.site.plane ||
        space.samples.points.empty())
      continue;
    const Points& points = space.samples.points;
    const Vector3 normal = normal_at(points, 0);
    const int axis = space.skin.site.plane->axis;
    const Matrix results =
        run(boundary.terms->values, *boundary.terms, space.skin.part, space.samples, lifted, parameters)
            .values;
    for (int i = 0; i < layout_.channels().primal; ++i) {
      const double typical = coefficients_[space.skin.part].stiffness(i, normal) * slopes[i];
      double miss = 0, size = 0;
      for (Index q = 0; q < points.size(); ++q) {
        double excess = results(i, q);  // The load is the flux that should be, negated.
        for (Index z = 0; z < results.rows(); ++z)
          if (const double factor = boundary.load(i * results.rows() + z, q); factor != 0)
            excess += factor * results(z, q);
        miss += points.weights[q] * std::abs(excess);
        size += points.weights[q] * typical;
      }
      double& largest = misses[axis][normal[axis] > 0 ? 1 : 0];
      if (size > 0) largest = std::max(largest, miss / size);
    }
  }
  return misses;
}

}  // namespace jetspan::detail::weak
