#include "solve/adapt/least_squares/coarsening.h"

#include <algorithm>

#include "solve/adapt/least_squares/smoothness.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::least_squares {
namespace {

/// The largest widths that a cell of the last slab allows where it was.
struct Wish {
  const Cell* cell = nullptr;
  std::vector<double> widths;
};

/// Doubles the cell along each axis that it can afford to, given that the slab grows too.
Wish wish_of(const Cell& cell, const Assessment& assessment, double level, int slab_axis,
             double slab_factor) {
  const Smoothness smoothness(cell, assessment);
  const std::vector<int> non_smooth = smoothness.unresolved_axes(std::nullopt);
  std::vector<double> factors(cell.box.dimension(), 1.0);
  Wish wish{&cell};
  const std::vector<int> wave_axes = assessment.waves.short_axes(cell, policy.indicators.resolved_waves / 2);
  for (int axis = 0; axis < cell.box.dimension(); ++axis) {
    factors[axis] = 2;
    const bool idle =
        !smoothness.smooth() &&
        (smoothness.too_thin(axis) ||
         (assessment.weighted < 3 * level && std::count(non_smooth.begin(), non_smooth.end(), axis) == 0));
    if (axis == slab_axis || std::ranges::count(wave_axes, axis) > 0 ||
        !(idle || smoothness.widening(slab_axis, level, factors) >= slab_factor))
      factors[axis] = 1;
    wish.widths.push_back(factors[axis] * cell.box.width(axis));
  }
  return wish;
}

/// Splits the cell, always along the axis that is furthest from some wish, until all wishes are met.
void grant(const Domain& domain, Cell cell, std::vector<const Wish*> wishes, int slab_axis, Mesh& mesh) {
  std::erase_if(wishes, [&](const Wish* wish) {
    return !overlap_across(domain, cell.box, wish->cell->box, slab_axis);
  });
  double worst = policy.coarsening.excess;
  int worst_axis = -1;
  for (const Wish* wish : wishes)
    for (int axis = 0; axis < cell.box.dimension(); ++axis) {
      const double excess = cell.box.width(axis) / wish->widths[axis];
      if (axis == slab_axis || excess <= worst || cell.box.width(axis) < 2 * least_width(domain, axis))
        continue;
      worst = excess;
      worst_axis = axis;
    }
  if (worst_axis >= 0) {
    for (Cell& half : split(domain, {cell}, worst_axis))
      grant(domain, std::move(half), wishes, slab_axis, mesh);
    return;
  }
  for (const Wish* wish : wishes)
    if (wish == wishes[0] || function_count(wish->cell->degrees) > function_count(cell.degrees))
      cell.degrees = wish->cell->degrees;
  mesh.push_back(std::move(cell));
}

Mesh widest_mesh(const Discretisation& space, const std::vector<Assessment>& assessments, double level,
                 int slab_axis, double slab_factor) {
  const Model& model = space.subproblem.operators->model;
  std::vector<Wish> wishes;
  std::vector<const Wish*> all;
  wishes.reserve(assessments.size());
  for (std::size_t id = 0; id < assessments.size(); ++id)
    all.push_back(&wishes.emplace_back(
        wish_of(space.elements[id].cell, assessments[id], level, slab_axis, slab_factor)));
  Box slab = model.domain.bounds();
  slab.lo[slab_axis] = space.elements[0].cell.box.lo[slab_axis];
  slab.hi[slab_axis] = space.elements[0].cell.box.hi[slab_axis];
  Mesh mesh;
  for (Cell& cell : initial_mesh(model, slab, space.context.base_degrees))
    grant(model.domain, std::move(cell), all, slab_axis, mesh);
  return mesh;
}

}  // namespace

Refinement coarsen(const Discretisation& space, const std::vector<Assessment>& assessments, double target,
                   int slab_axis) {
  const double level = policy.coarsening.aim * target;
  Refinement result{.slab_factor = policy.coarsening.most_growth};
  for (std::size_t id = 0; id < assessments.size(); ++id) {
    const Smoothness smoothness(space.elements[id].cell, assessments[id]);
    // Even a cell at the target gives way a little: splitting it in space is cheaper than a short slab for
    // all.
    const double widening = smoothness.widening(slab_axis, std::max(level, 2 * assessments[id].weighted));
    result.slab_factor = std::min(
        result.slab_factor, std::max(widening, smoothness.smooth() ? 1 + policy.coarsening.smooth_growth /
                                                                             space.context.base_degrees[0]
                                                                   : policy.coarsening.non_smooth_growth));
  }

  result.mesh = widest_mesh(space, assessments, level, slab_axis, result.slab_factor);

  // A shorter slab lets cells merge. Take it if that covers clearly more time for each cell.
  const auto yield = [](double factor, const Mesh& mesh) {
    return factor / static_cast<double>(mesh.size());
  };
  for (const double factor : {0.9, 0.65}) {
    Mesh mesh = widest_mesh(space, assessments, level, slab_axis, factor);
    if (yield(factor, mesh) > 1.05 * yield(result.slab_factor, result.mesh))
      result = {.mesh = std::move(mesh), .slab_factor = factor};
  }
  return result;
}

}  // namespace jetspan::detail::least_squares
