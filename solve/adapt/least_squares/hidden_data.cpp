#include "solve/adapt/least_squares/hidden_data.h"

#include <algorithm>
#include <utility>

#include "core/collocation.h"

namespace jetspan::detail::least_squares {
namespace {

using Sample = GivenFormulas::Sample;

/// The smallest box that has the points' flat side or slice, and is otherwise the cell's.
Box flattened(Box box, const Points& points) {
  for (int axis = 0; axis < box.dimension(); ++axis) {
    bool is_flat = true;
    for (Index i = 1; i < points.size() && is_flat; ++i) is_flat = points[i][axis] == points[0][axis];
    if (is_flat) box.lo[axis] = box.hi[axis] = points[0][axis];
  }
  return box;
}

std::optional<Sample> first_of(const Points& points) {
  if (points.empty()) return std::nullopt;
  Sample sample{{points.dimension}, points.weights[0]};
  append_point(sample.point, points, points.size() / 2);
  return sample;
}

GivenFormulas::Set volume_of(const Domain& domain, const Cell& cell) {
  return {[&](const Box& box) { return !cell.cut || domain.overlap(box); },
          [&](const Box& box) -> std::optional<Sample> {
            Sample sample{{box.dimension()}, 1};
            for (int axis = 0; axis < box.dimension(); ++axis) {
              sample.point.coordinates.push_back(box.center(axis));
              sample.measure *= box.width(axis);
            }
            return !cell.cut || domain.contains(sample.point[0]) ? std::optional(sample) : std::nullopt;
          }};
}

/// A `where` may hold on a part of a box that has no point, so it does not count for what the locus may meet.
GivenFormulas::Set locus_of(const Model& model, const Locus& locus, const Cell& cell) {
  const auto points_on = [&model, &cell](const Locus& place, Box box) {
    // A flat side is found from the domain's side of it.
    const Box flat = box;
    for (int axis = 0; axis < box.dimension(); ++axis)
      if (box.flat(axis))
        std::tie(box.lo[axis], box.hi[axis]) = std::pair(cell.box.lo[axis], cell.box.hi[axis]);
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

std::vector<Witness> witnesses_of(const std::vector<GivenFormulas::Finding>& findings, const Block& like) {
  std::vector<Witness> witnesses;
  for (const GivenFormulas::Finding& finding : findings) {
    if (finding.witness.empty()) continue;
    auto same = std::ranges::find(witnesses, finding.axes, &Witness::axes);
    if (same == witnesses.end() || same->block.points.normals.empty() != finding.witness.normals.empty())
      same =
          witnesses.insert(witnesses.end(), {finding.axes, {like.kind, like.form, {like.points.dimension}}});
    same->block.points.append(finding.witness);
  }
  return witnesses;
}

}  // namespace

std::vector<Witness> find_witnesses(const Model& model, const Cell& cell, const Block& block,
                                    std::span<const double> parameters) {
  const GivenFormulas& given = block.form->given;
  if (given.empty() || block.points.empty()) return {};
  return witnesses_of(block.kind == Block::Kind::condition
                          ? given.search(block.points, flattened(cell.box, block.points),
                                         locus_of(model, block.form->condition->locus, cell), parameters)
                          : given.search(block.points, cell.box, volume_of(model.domain, cell), parameters),
                      block);
}

std::vector<Witness> find_missed_places(const Model& model, const Cell& cell, const ResidualForm& form,
                                        std::span<const int> counts) {
  if (form.where.empty()) return {};
  Locus whole = form.condition->locus;
  const NodeId where = std::exchange(whole.where, no_node);
  const Points points = locus_points(model, whole, cell.box, counts);
  if (points.empty()) return {};
  std::vector<GivenFormulas::Finding> findings =
      form.where.search(points, flattened(cell.box, points), locus_of(model, whole, cell), {});
  std::erase_if(findings, [&](const GivenFormulas::Finding& finding) {
    return finding.witness.empty() ||
           model.graph.evaluate(where, {finding.witness[0], finding.witness.normals}) == 0;
  });
  return witnesses_of(findings, {Block::Kind::condition, &form, {points.dimension}});
}

}  // namespace jetspan::detail::least_squares
