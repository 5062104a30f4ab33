#include "solve/adapt/least_squares/hidden_data.h"

#include <algorithm>
#include <utility>

#include "core/collocation.h"
#include "solve/forms/formula_sets.h"

namespace jetspan::detail::least_squares {
namespace {

/// The smallest box that has the points' flat side or slice, and is otherwise the cell's.
Box flattened(Box box, const Points& points) {
  for (int axis = 0; axis < box.dimension(); ++axis) {
    bool is_flat = true;
    for (Index i = 1; i < points.size() && is_flat; ++i) is_flat = points[i][axis] == points[0][axis];
    if (is_flat) box.lo[axis] = box.hi[axis] = points[0][axis];
  }
  return box;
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
  return witnesses_of(
      block.kind == Block::Kind::condition
          ? given.search(block.points, flattened(cell.box, block.points),
                         locus_of(model, block.form->condition->locus, cell.box), parameters)
          : given.search(block.points, cell.box, volume_of(model.domain, cell.cut), parameters),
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
      form.where.search(points, flattened(cell.box, points), locus_of(model, whole, cell.box), {});
  std::erase_if(findings, [&](const GivenFormulas::Finding& finding) {
    return finding.witness.empty() ||
           model.graph.evaluate(where, {finding.witness[0], finding.witness.normals}) == 0;
  });
  return witnesses_of(findings, {Block::Kind::condition, &form, {points.dimension}});
}

}  // namespace jetspan::detail::least_squares
