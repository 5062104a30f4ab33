#include "solve/forms/formula_sets.h"

#include "core/collocation.h"

namespace jetspan::detail {
namespace {

using Sample = GivenFormulas::Sample;

std::optional<Sample> first_of(const Points& points) {
  if (points.empty()) return std::nullopt;
  Sample sample{{points.dimension}, points.weights[0]};
  append_point(sample.point, points, points.size() / 2);
  return sample;
}

}  // namespace

GivenFormulas::Set volume_of(const Domain& domain, bool is_cut) {
  return {[&domain, is_cut](const Box& box) { return !is_cut || domain.overlap(box); },
          [&domain, is_cut](const Box& box) -> std::optional<Sample> {
            Sample sample{{box.dimension()}, 1};
            for (int axis = 0; axis < box.dimension(); ++axis) {
              sample.point.coordinates.push_back(box.center(axis));
              sample.measure *= box.width(axis);
            }
            return !is_cut || domain.contains(sample.point[0]) ? std::optional(sample) : std::nullopt;
          }};
}

// A `where` may hold on a part of a box that has no point, so it does not count for what the locus may meet.
GivenFormulas::Set locus_of(const Model& model, const Locus& locus, const Box& cell) {
  const auto points_on = [&model, cell](const Locus& place, Box box) {
    // A flat side is found from the domain's side of it.
    const Box flat = box;
    for (int axis = 0; axis < box.dimension(); ++axis)
      if (box.flat(axis)) std::tie(box.lo[axis], box.hi[axis]) = std::pair(cell.lo[axis], cell.hi[axis]);
    const Points all = locus_points(model, place, box, std::vector(box.dimension(), 1));
    Points kept{all.dimension};
    for (Index i = 0; i < all.size(); ++i)
      if (flat.contains(all[i])) append_point(kept, all, i);
    return kept;
  };
  Locus whole = locus;
  whole.where = no_node;
  return {[points_on, whole](const Box& box) { return !points_on(whole, box).empty(); },
          [points_on, locus](const Box& box) { return first_of(points_on(locus, box)); }};
}

}  // namespace jetspan::detail
