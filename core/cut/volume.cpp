#include "core/cut/volume.h"

#include <numeric>

#include "core/collocation.h"
#include "core/cut/arrangement.h"
#include "core/cut/quadric_sweep.h"
#include "core/geometry/region.h"

namespace jetspan::detail {
namespace {

/// A brick on which two rules differ is halved at most this often.
constexpr int max_brick_halvings = 6;

double volume_in(const Arrangement& arrangement, const Brick& brick, double accuracy, int halvings) {
  const auto divided = [&](const Plane& plane, int left) {
    const auto [lower, upper] = brick.halves(plane);
    return volume_in(arrangement, lower, accuracy, left) + volume_in(arrangement, upper, accuracy, left);
  };
  if (const std::vector<Plane> planes = arrangement.planes_in(brick); !planes.empty())
    return divided(planes[planes.size() / 2], halvings);
  const std::vector<const Surface*> surfaces = arrangement.surfaces_in(brick);
  const auto by_rule = [&](int count) {
    const Points rule = region_rule(brick, 3, surfaces, {count, accuracy / 10}, [&](const Vector3& point) {
      return arrangement.zone_at(point) != Arrangement::outside;
    });
    return static_cast<double>(std::accumulate(rule.weights.begin(), rule.weights.end(), 0.0L));
  };
  const double coarse = by_rule(2), fine = by_rule(5);
  if (halvings == 0 || std::abs(fine - coarse) <= accuracy * brick.measure()) return fine;
  return divided({brick.widest_axis(), brick.center()[brick.widest_axis()]}, halvings - 1);
}

}  // namespace

Points region_rule(const Brick& brick, int dimension, std::span<const Surface* const> surfaces,
                   const RuleOrder& order, const std::function<bool(const Vector3&)>& wanted) {
  const CutCell whole = cell_on(brick, surfaces);
  // The integrand may switch on any surface but a skin.
  const auto labels = [&](const Vector3& point) {
    if (!wanted(point)) return -1;
    int label = 0;
    for (const Surface* surface : whole.surfaces)
      if (surface->role != Surface::Role::skin) label = 2 * label + (surface->is_above(point) ? 1 : 0);
    return label;
  };
  return cell_rule(whole, dimension, order, labels, wanted);
}

Model bare_model(const Domain& domain, int dimension) {
  const auto first = domain.ranges().begin();
  return {.domain = Domain(domain.shape(), {first, first + (dimension - domain.shape_dimension())})};
}

double shape_volume(const Domain& domain, double accuracy) {
  if (domain.shape_dimension() != 3 || domain.shape()->kind == Shape::Kind::basic)
    return domain.region() != nullptr ? domain.region()->volume() : 1;
  const Arrangement arrangement(bare_model(domain, 3));
  return volume_in(arrangement, arrangement.bounds(), accuracy, max_brick_halvings);
}

double volume(const Domain& domain) {
  double measure = shape_volume(domain, 1e-10);
  for (const Range& range : domain.ranges()) measure *= range.interval.width();
  return measure;
}

}  // namespace jetspan::detail
