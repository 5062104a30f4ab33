#include "core/cut/volume.h"

#include <numeric>

#include "core/collocation.h"
#include "core/cut/arrangement.h"
#include "core/geometry/region.h"

namespace jetspan::detail {
namespace {

/// The accuracy of a solid's volume, relative to that of its bounds.
constexpr double accuracy = 1e-10;
/// A brick on which two rules differ is halved at most this often.
constexpr int max_halvings = 6;

double volume_in(const Arrangement& arrangement, const Brick& brick, int halvings) {
  const auto divided = [&](const Plane& plane, int left) {
    const auto [lower, upper] = brick.halves(plane);
    return volume_in(arrangement, lower, left) + volume_in(arrangement, upper, left);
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

Model bare_model(const Domain& domain, int dimension) {
  const auto first = domain.ranges().begin();
  return {.domain = Domain(domain.shape(), {first, first + (dimension - domain.shape_dimension())})};
}

double volume(const Domain& domain) {
  double measure = 1;
  if (domain.shape_dimension() == 3 && !domain.shape()->body) {
    const Arrangement arrangement(bare_model(domain, 3));
    measure = volume_in(arrangement, arrangement.bounds(), max_halvings);
  } else if (domain.region() != nullptr) {
    measure = domain.region()->volume();
  }
  for (const Range& range : domain.ranges()) measure *= range.interval.width();
  return measure;
}

}  // namespace jetspan::detail
