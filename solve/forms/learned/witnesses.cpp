#include "solve/forms/learned/witnesses.h"

#include <algorithm>
#include <cmath>

#include "core/geometry/primitive.h"
#include "core/geometry/region.h"
#include "core/sampling.h"
#include "solve/forms/formula_sets.h"
#include "solve/forms/learned/policy.h"

namespace jetspan::detail::learned {
namespace {

/// The search keeps some roundings clear of the bounds, so a box reaches a little further.
bool reaches(const Model& model, const Box& box, int axis, double position) {
  const double reach = 100 * model.rounding(axis);
  return box.lo[axis] - reach <= position && position <= box.hi[axis] + reach;
}

/// Where the lines through a box's centre meet the boundary within it.
Points boundary_points(const Model& model, const Box& box) {
  const Domain& domain = model.domain;
  const int shaped = domain.shape_dimension();
  Points points{box.dimension()};
  std::vector<double> point = box.lo;
  for (int axis = 0; axis < box.dimension(); ++axis) point[axis] = box.center(axis);
  for (int axis = 0; axis < box.dimension(); ++axis) {
    if (axis >= shaped && !domain.ranges()[axis - shaped].has_boundary) continue;
    for (const Interval chord : domain.chords(point, axis)) {
      for (const double outward : {-1, 1}) {
        point[axis] = outward < 0 ? chord.lo : chord.hi;
        if (!reaches(model, box, axis, point[axis])) continue;
        std::vector<double> normal = axis < shaped
                                         ? domain.region()->normal(std::span(point).first(shaped), axis)
                                         : std::vector<double>();
        if (axis < shaped && normal.empty()) continue;
        normal.resize(box.dimension());
        if (axis >= shaped) normal[axis] = outward;
        points.append({points.dimension, point, normal});
      }
    }
    point[axis] = box.center(axis);
  }
  return points;
}

/// That of a lone shape may go by its name.
bool is_whole_boundary(const Domain& domain, const Locus& locus) {
  return locus.kind == Locus::Kind::boundary &&
         (locus.parts.empty() || (std::ranges::count(locus.parts, domain.shape()->name) > 0 &&
                                  std::ranges::none_of(domain.ranges(), &Range::has_boundary)));
}

/// The whole boundary. Its sides are too many to be searched one by one.
GivenFormulas::Set boundary_of(const Model& model, NodeId where, Random& random) {
  const auto may_meet = [&model](Box box) {
    const Domain& domain = model.domain;
    const Box& bounds = domain.bounds();
    for (int axis = 0; axis < box.dimension(); ++axis)
      if ((axis < domain.shape_dimension() ||
           domain.ranges()[axis - domain.shape_dimension()].has_boundary) &&
          (reaches(model, box, axis, bounds.lo[axis]) || reaches(model, box, axis, bounds.hi[axis])))
        return domain.overlap(box).has_value();
    const std::optional<Overlap> shared = domain.shape() ? domain.overlap(box) : std::nullopt;
    return shared && (shared->cut || shared->box != box);
  };
  const auto sample = [&model, where, &random](const Box& box) -> std::optional<GivenFormulas::Sample> {
    const Points points = boundary_points(model, box);
    if (points.empty()) return std::nullopt;
    GivenFormulas::Sample one{{points.dimension}, 1};
    append_point(one.point, points, random.below(static_cast<int>(points.size())));
    const bool holds =
        where == no_node || model.graph.evaluate(where, {one.point[0], one.point.normals}) != 0;
    return holds ? std::optional(one) : std::nullopt;
  };
  return {may_meet, sample};
}

void search(Budget& budget, const Model& model, const GivenFormulas& given, const std::optional<Locus>& locus,
            Random& random, Points& witnesses) {
  Points rule = locus ? sample_locus(model, *locus, policy.points.search_points, Sampling::random, random)
                      : sample_interior(model.domain, policy.points.search_points, Sampling::random, random);
  rule.weights.assign(rule.size(), 1);
  Box box = model.domain.bounds();
  for (const auto [axis, value] : locus ? locus->fixed : std::vector<Locus::Fixed>())
    box.lo[axis] = box.hi[axis] = value;
  const bool is_volume = !locus || (rule.normals.empty() && locus->where == no_node);
  const bool is_boundary = locus && is_whole_boundary(model.domain, *locus);
  GivenFormulas::Set set = is_volume     ? volume_of(model.domain, model.domain.shape() != nullptr)
                           : is_boundary ? boundary_of(model, locus->where, random)
                                         : locus_of(model, *locus, model.domain.bounds());
  set.may_meet = [&budget, may_meet = set.may_meet](const Box& part) {
    budget.check_time();
    return may_meet(part);
  };
  for (GivenFormulas::Finding& finding : given.search(rule, box, set, {})) {
    bool is_new = !finding.witness.empty();
    for (Index i = 0; i < witnesses.size() && is_new; ++i)
      is_new = !std::ranges::equal(witnesses[i], finding.witness[0]);
    finding.witness.weights.clear();
    finding.witness.normals.resize(rule.normals.empty() ? 0 : model.dimension());
    if (is_new) witnesses.append(finding.witness);
  }
}

}  // namespace

Points find_witnesses(Budget& budget, const Model& model, std::span<const NodeId> outputs,
                      const std::optional<Locus>& locus) {
  Points witnesses{model.dimension()};
  const GivenFormulas given(model.graph, outputs);
  Random random(0);
  for (int k = 0; k < policy.points.searches && !given.empty(); ++k)
    search(budget, model, given, locus, random, witnesses);
  return witnesses;
}

}  // namespace jetspan::detail::learned
