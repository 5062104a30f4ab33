#include "solve/verify/corners.h"

#include <fmt/format.h>

#include <numbers>

#include "core/collocation.h"
#include "core/geometry/region.h"
#include "solve/forms/policy.h"
#include "solve/solution/describe.h"
#include "solve/solution/moments.h"

namespace jetspan::detail {
namespace {

/// A sum of first derivatives, each with the factor 1 or -1.
struct Invariant {
  std::vector<Slot> slots;
  std::vector<double> signs;
  const Condition* condition = nullptr;
};

/// The condition's derivatives, if they are a divergence or a curl.
std::optional<Invariant> invariant_of(Graph& graph, const Condition& condition) {
  Invariant found{graph.slots({&condition.residual, 1}), {}, &condition};
  std::erase_if(found.slots, [](Slot slot) { return slot.derivative.order() == 0; });
  if (found.slots.size() < 2) return std::nullopt;

  std::vector<int> axes;
  double first = 0;
  for (const Slot slot : found.slots) {
    const Node factor = graph[graph.partial(condition.residual, graph.field(slot))];
    int axis = 0;
    while (slot.derivative[axis] == 0) ++axis;
    if (first == 0) first = factor.value;
    if (factor.op != Op::constant || std::abs(std::abs(factor.value / first) - 1) > 1e-12 ||
        slot.derivative.order() > 1 || std::ranges::count(axes, axis) > 0 ||
        (!axes.empty() && slot.unknown == found.slots[0].unknown))
      return std::nullopt;
    axes.push_back(axis);
    found.signs.push_back(factor.value / first);
  }
  // With the components in the order of their axes, a shear differs from a curl by its sign.
  const bool is_sum = std::ranges::min(found.signs) > 0;
  return is_sum == std::ranges::is_sorted(axes) ? std::optional(found) : std::nullopt;
}

/// A line from a corner into the domain.
struct Ray {
  std::vector<double> corner, direction;
};

/// Along the mean of the directions, in the plane of two axes, that lead into the domain.
void add_ray(const Domain& domain, const std::vector<double>& corner, std::array<int, 2> axes, double step,
             std::vector<Ray>& rays) {
  constexpr int turns = 32;
  Ray ray{corner, std::vector<double>(corner.size())};
  int inside = 0;
  for (int k = 0; k < turns; ++k) {
    const double angle = 2 * std::numbers::pi * (k + 0.5) / turns;
    std::vector<double> point = corner;
    point[axes[0]] += step * std::cos(angle);
    point[axes[1]] += step * std::sin(angle);
    if (!domain.contains(point)) continue;
    ++inside;
    ray.direction[axes[0]] += std::cos(angle);
    ray.direction[axes[1]] += std::sin(angle);
  }
  const double norm = std::hypot(ray.direction[axes[0]], ray.direction[axes[1]]);
  if (inside <= turns / 2 || inside == turns) return;
  for (double& component : ray.direction) component /= norm;
  rays.push_back(std::move(ray));
}

/// From the re-entrant corners of a plane shape, or such edges of a solid that run along an axis.
std::vector<Ray> rays_of(const Domain& domain, double length) {
  const Box& bounds = domain.bounds();
  const double step = 1e-6 * length;
  std::vector<Ray> rays;
  std::vector<double> point(bounds.dimension());
  for (int axis = 0; axis < bounds.dimension(); ++axis)
    point[axis] = std::lerp(bounds.lo[axis], bounds.hi[axis], 0.618);
  if (domain.shape_dimension() == 2)
    for (const Corner& corner : outline_corners(domain.region()->outline())) {
      std::ranges::copy(corner.point, point.begin());
      if (corner.turn < 0) add_ray(domain, point, {0, 1}, step, rays);
    }
  for (int along = 0; along < 3 && domain.shape_dimension() == 3; ++along) {
    const std::array axes{(along + 1) % 3, (along + 2) % 3};
    std::vector<double> stops = domain.corners(along);
    stops.insert(stops.begin(), bounds.lo[along]);
    stops.push_back(bounds.hi[along]);
    const std::vector<double> firsts = domain.corners(axes[0]), seconds = domain.corners(axes[1]);
    for (const double first : firsts)
      for (const double second : seconds)
        for (std::size_t k = 1; k < stops.size(); ++k) {
          point[axes[0]] = first;
          point[axes[1]] = second;
          point[along] = std::lerp(stops[k - 1], stops[k], 0.618);
          if (domain.contains(point)) add_ray(domain, point, axes, step, rays);
        }
  }
  return rays;
}

/// The standard deviation of each of the invariant's unknowns, at the most.
double variation_of(const Model& model, const Field& field, const Invariant& invariant) {
  const Points points = fill_points(model.domain, model.domain.bounds(), std::vector(model.dimension(), 8));
  double variation = 0;
  for (const Slot slot : invariant.slots) {
    const Slot value{slot.unknown};
    variation = std::max(
        variation, moments_of(field.evaluate(points, {&value, 1}).values(), points.weights).deviation());
  }
  return variation;
}

/// Whether, as the distance is halved, the quantity changes by more each time, some times in a row, and by
/// more than `least` over the distance.
bool runs_away(const Domain& domain, const Field& field, const Invariant& invariant, const Ray& ray,
               double length, double least) {
  Points points{domain.dimension()};
  std::vector<double> distances;
  for (int halvings = 2; halvings < policy.corners.halvings; ++halvings) {
    const double distance = std::ldexp(length, -halvings);
    std::vector<double> point = ray.corner;
    for (std::size_t axis = 0; axis < point.size(); ++axis) point[axis] += distance * ray.direction[axis];
    if (!domain.contains(point)) continue;
    points.push_back(point);
    distances.push_back(distance);
  }
  const Matrix jets = field.evaluate(points, invariant.slots);
  double last_change = 0;
  for (Index i = 1, run = 0; i < points.size(); ++i) {
    double change = 0;
    for (Index s = 0; s < jets.rows(); ++s) change += invariant.signs[s] * (jets(s, i) - jets(s, i - 1));
    const double ratio = change / last_change;
    run = ratio > policy.corners.least_ratio && ratio < policy.corners.most_ratio &&
                  std::abs(change) * distances[i] > least
              ? run + 1
              : 0;
    if (run >= policy.corners.run) return true;
    last_change = change;
  }
  return false;
}

}  // namespace

std::optional<Failure> test_corners(const Model& model, const Mode& mode, double tolerance) {
  const Domain& domain = model.domain;
  if (domain.shape_dimension() < 2) return std::nullopt;
  Graph graph = model.graph;
  double length = 0;
  for (int axis = 0; axis < domain.shape_dimension(); ++axis)
    length = std::max(length, domain.bounds().width(axis));
  std::optional<std::vector<Ray>> rays;
  std::vector<std::vector<Slot>> tested;
  for (const Condition& condition : model.conditions) {
    const std::optional<Invariant> invariant = invariant_of(graph, condition);
    if (!invariant || std::ranges::count(tested, invariant->slots) > 0) continue;
    tested.push_back(invariant->slots);
    if (!rays) rays = rays_of(domain, length);
    const double least = policy.corners.least_share * tolerance * variation_of(model, mode.field, *invariant);
    for (const Ray& ray : *rays)
      if (runs_away(domain, mode.field, *invariant, ray, length, least))
        return Failure{
            Status::not_converged,
            fmt::format("the derivatives in {} grow without bound towards the corner at {}. There the "
                        "conditions admit several solutions, and this may not be the one that is meant. Make "
                        "that sum of derivatives an unknown of its own, or round the corner",
                        quoted(condition.source), describe_point(model, ray.corner))};
  }
  return std::nullopt;
}

}  // namespace jetspan::detail
