#include "solve/forms/brief_data.h"

#include <utility>

#include "core/collocation.h"
#include "core/geometry/gauss.h"
#include "solve/forms/formula_sets.h"
#include "solve/forms/policy.h"
#include "solve/solution/moments.h"

namespace jetspan::detail {
namespace {

/// A formula's bounds are met once one of its pulses is seen. So a step holds only one of a train, whose
/// pulses are pi or more apart.
constexpr double most_train_turn = 2;

/// The operand that an operation may turn from a smooth wave into narrow pulses, or `no_node`. Jumps and
/// kinks are switches, on which steps end.
NodeId sharpened_by(const Graph& graph, const Node& node) {
  const auto [a, b, unused] = node.operands;
  switch (node.op) {
    case Op::divide: return b;
    case Op::power:
      if (!graph.is_constant(b)) return graph.is_constant(a) ? b : a;
      return graph[b].value < 0 || graph[b].value > 4 ? a : no_node;
    case Op::negate:
    case Op::sqrt: return no_node;
    default: return operand_count(node.op) == 1 && !is_switch(node.op) ? a : no_node;
  }
}

}  // namespace

BriefData::BriefData(const Model& model, std::span<const double> parameters, double negligible)
    : model_(model),
      axis_(model.time_axis.value_or(0)),
      parameters_(parameters.begin(), parameters.end()),
      negligible_(negligible) {
  std::vector<NodeId> roots;
  for (const Equation& equation : model.equations) roots.push_back(equation.residual);
  if (const auto& form = model.flux_form) {
    for (const PointLoad& load : form->loads) roots.push_back(load.strength);
    for (const Joint& joint : form->joints) roots.push_back(joint.residual);
  }
  add_place(nullptr, roots);
  for (const Condition& condition : model.conditions)
    if (std::ranges::count(condition.locus.fixed, axis_, &Locus::Fixed::axis) == 0)
      add_place(&condition.locus, {&condition.residual, 1});
}

void BriefData::add_place(const Locus* locus, std::span<const NodeId> roots) {
  const Graph& graph = model_.graph;
  const auto is_given = [&](NodeId id) {
    const Uses& uses = graph.uses(id);
    return !uses.fields && !uses.normals && (uses.axes >> axis_ & 1U) != 0;
  };
  const auto is_uniform = [&](NodeId id) { return graph.uses(id).axes == Axes{1} << axis_; };
  std::vector<NodeId> parts, sharpened, wholes;
  for (const NodeId id : graph.reachable(roots)) {
    for (const NodeId operand : std::span(graph[id].operands).first(operand_count(graph[id].op)))
      if (is_given(operand) && (!is_given(id) || is_uniform(operand) != is_uniform(id)) &&
          std::ranges::count(wholes, operand) == 0)
        wholes.push_back(operand);
    if (!is_given(id)) continue;
    parts.push_back(id);
    if (const NodeId operand = sharpened_by(graph, graph[id]); operand != no_node)
      sharpened.push_back(operand);
  }
  const auto phases_in = [&](std::span<const NodeId> formulas) {
    std::vector<NodeId> phases;
    for (const NodeId id : graph.reachable(formulas))
      if (is_given(id) && (graph[id].op == Op::sin || graph[id].op == Op::cos))
        phases.push_back(graph[id].operands[0]);
    return Phases{Formula(graph, phases), static_cast<int>(phases.size())};
  };
  GivenFormulas formulas(graph, parts);
  if ((formulas.axes() >> axis_ & 1U) == 0) return;
  std::vector counts(model_.dimension(), policy.data.brief_points[model_.dimension() - 2]);
  counts[axis_] = 1;
  const Box& bounds = model_.domain.bounds();
  Points points = locus != nullptr ? locus_points(model_, *locus, bounds, counts)
                                   : quadrature(model_.domain, bounds, counts);
  if (points.empty() && locus != nullptr) {  // A `where` may hold on very little.
    Locus whole = *locus;
    whole.where = no_node;
    points = locus_points(model_, whole, bounds, counts);
  }
  places_.push_back({locus, std::move(formulas), phases_in(parts), phases_in(sharpened), std::move(points),
                     Formula(graph, wholes), std::vector<double>(wholes.size())});
}

Points BriefData::at_time(Points points, double time) const {
  for (Index i = 0; i < points.size(); ++i) points.coordinates[i * points.dimension + axis_] = time;
  points.normals.clear();
  return points;
}

std::vector<GivenFormulas::Finding> BriefData::search(const Place& place, const Points& rule, double from,
                                                      double to) {
  Box box = model_.domain.bounds();
  // A search stays clear of its box's faces, on which conditions lie.
  for (int axis = 0; axis < box.dimension() && place.locus != nullptr; ++axis) {
    box.lo[axis] -= 1e3 * model_.rounding(axis);
    box.hi[axis] += 1e3 * model_.rounding(axis);
  }
  std::tie(box.lo[axis_], box.hi[axis_]) = std::minmax({from, to});
  std::vector<GivenFormulas::Finding> findings = place.formulas.search(
      rule, box,
      place.locus != nullptr ? locus_of(model_, *place.locus, box)
                             : volume_of(model_.domain, model_.domain.shape_dimension() > 0),
      parameters_);
  for (GivenFormulas::Finding& finding : findings) {
    double& largest = largest_[finding.node];
    const double size = finding.witness.empty()
                            ? 0
                            : std::abs(model_.graph.evaluate(finding.node, {.coordinates = finding.witness[0],
                                                                            .parameters = parameters_}));
    largest = std::max({largest, finding.largest, size});
    finding.largest = finding.witness.empty() ? 0 : std::max(finding.largest, size);
  }
  std::erase_if(findings, [&](const GivenFormulas::Finding& finding) {
    return (finding.axes >> axis_ & 1U) == 0 || !(finding.largest > negligible_ * largest_[finding.node]);
  });
  return findings;
}

// What the coarse rule misses is looked for at each of the times. What is then still missed lies between
// them.
BriefData::Sight BriefData::look(double from, std::vector<double> times) {
  // Switches lie on the ends.
  const double inset = 1e-9 * (times.back() - from), first = from + inset, last = times.back() -= inset;
  Sight sight;
  for (const Place& place : places_) {
    if (turn(place, place.trains, first, last) > most_train_turn) return {.hides = true};
    Points rule{model_.dimension()};
    for (const double time : times) rule.append(at_time(place.points, time));
    if (search(place, rule, first, last).empty()) continue;
    std::map<NodeId, double> at_last;
    for (auto time = times.rbegin(); time != times.rend(); ++time)
      for (const GivenFormulas::Finding& finding :
           search(place, at_time(place.points, *time), *time - inset, *time)) {
        rule.append(at_time(finding.witness, *time));
        if (*time == last) at_last[finding.node] = finding.largest;
        if (finding.largest > policy.data.far_stronger * at_last[finding.node] &&
            std::ranges::count(sight.peaks, *time) == 0)
          sight.peaks.push_back(*time);
      }
    if (!search(place, rule, first, last).empty()) return {.hides = true};
  }
  return sight;
}

// At a jump or a kink, one other rule may happen to make the same error. The mirror image also sees the
// start.
double BriefData::aliasing(double from, double to, std::span<const double> shares,
                           std::span<const double> weights) {
  const Box& bounds = model_.domain.bounds();
  if (!std::exchange(knows_sizes_, true)) aliasing(bounds.lo[axis_], bounds.hi[axis_], shares, weights);
  const double part_of_span = std::abs(to - from) / bounds.width(axis_);
  std::array<std::vector<GaussNode>, 3> rules{gauss_nodes({0, 1}, static_cast<int>(shares.size()) + 1)};
  for (std::size_t j = 0; j < shares.size(); ++j) {
    const double share = std::min(shares[j], 1 - 1e-9);  // Switches lie on the ends.
    rules[1].push_back({share, weights[j]});
    rules[2].push_back({1 - share, weights[j]});
  }
  double largest = 0;
  std::vector<double> values;
  for (Place& place : places_) {
    const std::size_t count = place.deviations.size();
    std::vector<double> misses(count), squares(count);
    for (Index i = 0; i < place.points.size(); ++i) {
      std::vector<double> point(place.points[i].begin(), place.points[i].end());
      std::vector<std::array<Moments, 3>> found(count);
      for (std::size_t r = 0; r < rules.size(); ++r)
        for (const auto [share, weight] : rules[r]) {
          point[axis_] = std::lerp(from, to, share);
          place.wholes.run({.coordinates = point, .parameters = parameters_}, values);
          for (std::size_t k = 0; k < count; ++k)
            found[k][r].add({.weight = weight, .mean = place.wholes.output(values, static_cast<int>(k))});
        }
      for (std::size_t k = 0; k < count; ++k) {
        auto& [all, own, mirrored] = found[k];
        const double miss = std::max(std::abs(own.mean - all.mean), std::abs(own.mean - mirrored.mean)) -
                            policy.data.rounding * std::abs(own.mean);
        if (!std::isfinite(miss)) continue;
        all.add(own);
        all.add(mirrored);
        misses[k] = std::hypot(misses[k], std::max(miss, 0.0));
        squares[k] += all.squares / all.weight;
      }
    }
    for (std::size_t k = 0; k < count; ++k) {
      const double deviation = std::sqrt(squares[k]);
      place.deviations[k] = std::max(place.deviations[k], deviation);
      // A formula that changes far less than it does on average, as in a tail, is not what bends the
      // solution.
      if (misses[k] > negligible_ * place.deviations[k])
        largest = std::max(largest,
                           misses[k] / std::max({deviation, misses[k], part_of_span * place.deviations[k]}));
    }
  }
  return largest;
}

double BriefData::turn(const Place& place, const Phases& phases, double from, double to) const {
  if (phases.count == 0) return 0;
  double angle = 0;
  std::array<std::vector<double>, 2> values;
  const std::array ends{at_time(place.points, from), at_time(place.points, to)};
  for (Index i = 0; i < place.points.size(); ++i) {
    for (const int end : {0, 1})
      phases.formula.run({.coordinates = ends[end][i], .parameters = parameters_}, values[end]);
    for (int k = 0; k < phases.count; ++k)
      if (const double change =
              std::abs(phases.formula.output(values[1], k) - phases.formula.output(values[0], k));
          std::isfinite(change))
        angle = std::max(angle, change);
  }
  return angle;
}

double BriefData::frequency(double from, double to) const {
  double angle = 0;
  for (const Place& place : places_) angle = std::max(angle, turn(place, place.phases, from, to));
  return angle / std::abs(to - from);
}

}  // namespace jetspan::detail
