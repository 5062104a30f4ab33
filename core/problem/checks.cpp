// Faults that sampling or the form of the residuals shows before any solve.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/formula.h"
#include "core/problem/condition_points.h"
#include "core/problem/draft.h"
#include "core/sampling.h"

namespace jetspan::detail {
namespace {

constexpr Index interior_samples = 1024;
constexpr Index locus_samples = 200;
// A very large expression gets fewer points, so that no check takes more operations than this.
constexpr Index max_operations = 20'000'000;

// The first step of given data on the way to the output that is not finite though its operands are.
std::optional<int> culprit(const Formula& formula, const Graph& graph, const std::vector<double>& values) {
  std::vector<bool> read(values.size());
  read.back() = true;
  std::optional<int> found;
  for (int k = static_cast<int>(values.size()) - 1; k >= 0; --k) {
    if (!read[k] || std::isfinite(values[k])) continue;
    const Node& step = formula.steps()[k];
    const Uses uses = graph.uses(formula.nodes()[k]);
    if (!uses.fields && !uses.parameters) found = k;
    if (step.op == Op::select)
      read[step.operands[values[step.operands[0]] != 0 ? 1 : 2]] = true;
    else
      for (int operand = 0; operand < operand_count(step.op); ++operand) read[step.operands[operand]] = true;
  }
  return found;
}

std::string cause_of(const Node& step, const std::vector<double>& values) {
  const double a = values[step.operands[0]];
  switch (step.op) {
    case Op::constant: return "this is not a finite real number";
    case Op::callback: return "the callback's value is not finite";
    case Op::log: return fmt::format("this takes the logarithm of {:.6g}", a);
    case Op::sqrt: return fmt::format("this takes the square root of {:.6g}", a);
    case Op::power: return fmt::format("this raises {:.6g} to the power {:.6g}", a, values[step.operands[1]]);
    case Op::divide: return fmt::format("this divides {:.6g} by {:.6g}", a, values[step.operands[1]]);
    default: return fmt::format("this is not finite for the argument {:.6g}", a);
  }
}

void check_finite(Draft& draft, NodeId root, const Origin& whole, const Points& points) {
  const Graph& graph = draft.graph();
  const Formula formula(graph, root);
  const std::vector<double> parameters(draft.scope.marker_count(), 0.7), no_normal(points.dimension);
  Leaves leaves{.normal = no_normal, .parameters = parameters, .field = [](Slot) { return 0.7; }};
  std::vector<double> values;
  for (Index k = 0; k < std::min(points.size(), max_operations / std::ssize(formula.steps())); ++k) {
    leaves.coordinates = points[k];
    if (!points.normals.empty())
      leaves.normal = std::span(points.normals).subspan(k * points.dimension, points.dimension);
    formula.run(leaves, values);
    if (std::isfinite(values.back())) continue;
    const std::optional<int> step = culprit(formula, graph, values);
    if (!step) continue;
    const NodeId id = formula.nodes()[*step];
    const Origin origin = draft.scope.origin(id).value_or(whole);
    const bool overflows =
        std::isinf(values[*step]) && std::ranges::any_of(draft.model.maps, &AxisMap::is_infinite);
    fail(origin, fmt::format("{}{}{}; the data must be finite and real wherever they are used{}",
                             cause_of(formula.steps()[*step], values),
                             graph.is_constant(id) ? "" : " at " + point_text(draft.model, points[k]),
                             origin.syntax == whole.syntax
                                 ? ""
                                 : fmt::format(" (used in \"{:.80}\")", whole.syntax->text.value),
                             overflows ? ". Cap what overflows far out, as in exp(min(x, 300))" : ""));
  }
}

[[noreturn]] void refuse_empty(const Draft& draft, const Residual& condition) {
  const Model& model = draft.model;
  const Origin origin{condition.syntax, condition.place_offset};
  if (!model.domain.shape() && std::ranges::none_of(model.domain.ranges(), &Range::has_boundary) &&
      condition.locus.kind == Locus::Kind::boundary)
    fail(
        origin,
        fmt::format(
            "this condition selects no point: 'on boundary' skips time, parameters and periodic coordinates, "
            "and there is no other; write, say, 'at {} = {}'",
            model.coordinates[0], model.domain.bounds().lo[0]));
  std::vector<std::string> ranges;
  for (int axis = 0; axis < model.dimension(); ++axis)
    ranges.push_back(fmt::format("{} in [{:.6g}, {:.6g}]", model.coordinates[axis],
                                 model.domain.bounds().lo[axis], model.domain.bounds().hi[axis]));
  fail(origin,
       fmt::format(
           "this condition selects no point of the domain, which has {}; correct its place or remove it",
           fmt::join(ranges, ", ")));
}

bool has_normals(const Points& points) {
  for (Index k = 0; k < points.size() && !points.normals.empty(); ++k)
    if (std::ranges::all_of(std::span(points.normals).subspan(k * points.dimension, points.dimension),
                            [](double n) { return n == 0; }))
      return false;
  return !points.normals.empty();
}

void check_condition(Draft& draft, const Residual& condition, const Points& points) {
  if (points.empty()) refuse_empty(draft, condition);
  if (draft.graph().uses(condition.node).normals && !has_normals(points))
    fail({condition.syntax, condition.place_offset},
         "this place is not all on the boundary, so it has no normal; name the derivative, as in u_x, or "
         "narrow the place with 'where'");
  check_finite(draft, condition.sharp(), condition.origin(), points);
}

// The two faces of a shape that a periodic coordinate joins must be alike.
void check_periodic_faces(const Draft& draft, Random& random) {
  const Domain& domain = draft.model.domain;
  for (const int axis : draft.model.periodic_axes) {
    if (axis >= domain.shape_dimension()) continue;
    const std::array ends{domain.bounds().lo[axis], domain.bounds().hi[axis]};
    for (int side = 0; side < 2; ++side) {
      const Locus face{.kind = Locus::Kind::slice, .fixed = {{axis, ends[side]}}};
      Points points = sample_locus(draft.model, face, locus_samples, Sampling::random, random);
      bool alike = points.size() > (domain.dimension() > 1 ? 1 : 0);
      for (Index k = 0; k < points.size(); ++k) {
        points[k][axis] = ends[1 - side];
        alike = alike && domain.contains(points[k]);
      }
      if (!alike)
        fail(*draft.description.shape, 0,
             fmt::format(
                 "'periodic {0}' needs this shape to have the same flat face at {0} = {1} and at {0} = {2}",
                 draft.model.coordinates[axis], ends[0], ends[1]));
    }
  }
}

// `periodic` joins derivatives, whereas a change of material asks for a continuous flux.
void check_periodic_flux(Draft& draft, const Residual& equation, const Marker& flux, const Points& interior) {
  const Model& model = draft.model;
  const int axis = flux.axis;
  const Formula formula(draft.graph(), draft.scope.expand(flux.argument));
  const std::vector<double> parameters(draft.scope.marker_count(), 0.7);
  double size = 0, difference = 0;
  for (Index k = 0; k < std::min(interior.size(), locus_samples); ++k) {
    std::vector<double> point(interior[k].begin(), interior[k].end());
    const auto at = [&](double position) {
      point[axis] = position;
      return formula({.coordinates = point, .parameters = parameters, .field = [](Slot) { return 0.7; }});
    };
    size = std::max(size, std::abs(at(interior[k][axis])));
    const double first = at(model.domain.bounds().lo[axis] + model.rounding(axis));
    difference =
        std::max(difference, std::abs(at(model.domain.bounds().hi[axis] - model.rounding(axis)) - first));
  }
  if (difference > 1e-10 * size)
    fail(equation.origin(),
         fmt::format("a coefficient under a derivative jumps where the two ends of the periodic {0} meet; "
                     "shift the range of {0}, or the layers, so that both ends lie in one material",
                     model.coordinates[axis]));
}

void check_periodic_fluxes(Draft& draft, const Points& interior) {
  for (const Residual& equation : draft.equations)
    for (const Marker& marker : draft.scope.all_markers_in(equation.node))
      if (marker.kind == Marker::Kind::derivative &&
          std::ranges::count(draft.model.periodic_axes, marker.axis) > 0 &&
          draft.scope.traits(marker.argument).switches &&
          draft.graph().uses(draft.scope.expand(marker.argument)).fields)
        check_periodic_flux(draft, equation, marker, interior);
}

void check_given_ends(const Draft& draft, const Points& interior) {
  const Model& model = draft.model;
  if (model.density == no_node || !model.graph.uses(model.density).is_formula()) return;
  const auto moving = std::ranges::find(model.maps, true, &AxisMap::moves) - model.maps.begin();
  const Formula density(model.graph, model.density);
  for (Index k = 0; k < interior.size(); ++k)
    if (density({.coordinates = interior[k]}) < 0)
      fail(draft.description.ranges[moving - model.domain.shape_dimension()].name,
           fmt::format("the ends of a range have crossed at {}; shorten the other ranges",
                       point_text(model, interior[k])));
}

void check_eigenproblem(Draft& draft) {
  const Model& model = draft.model;
  Graph graph = model.graph;
  const auto is_mean = [&](const Node& node) {
    return node.op == Op::parameter && model.parameters[node.index].kind == Parameter::Kind::mean;
  };
  const std::vector<int> in_unknowns =
      degrees(graph, [&](const Node& node) { return node.op == Op::field || is_mean(node); });
  const std::vector<int> in_value = degrees(graph, [&](const Node& node) {
    return node.op == Op::parameter && model.parameters[node.index].kind == Parameter::Kind::given;
  });
  std::unordered_map<NodeId, NodeId> zeros;
  for (NodeId id = 0; id < model.graph.size(); ++id)
    if (graph[id].op == Op::field || is_mean(graph[id])) zeros[id] = graph.constant(0);

  const std::string& name = model.eigen->source.text;
  const auto check = [&](NodeId residual, const Origin& origin) {
    if (in_unknowns[residual] > 1)
      fail(origin, "an eigenproblem must be linear in the unknowns, and this is not");
    if (in_value[residual] > 1)
      fail(origin,
           fmt::format(
               "an eigenproblem must be linear in {0}, or also have {0}^2 times values of the unknowns, and "
               "this is not; if only {0}^2 appears, make that the eigenvalue",
               name));
    if (!graph.is_zero(graph.substitute(residual, zeros)))
      fail(origin, "in an eigenproblem every term holds an unknown; remove the source or the given value");
  };
  for (std::size_t k = 0; k < model.equations.size(); ++k)
    check(model.equations[k].residual, draft.equations[k].origin());
  for (std::size_t k = 0; k < model.conditions.size(); ++k)
    if (model.conditions[k].locus.kind != Locus::Kind::once)
      check(model.conditions[k].residual, draft.conditions[k].origin());
  for (const Break& plane : model.breaks) {
    for (const Matching& matching : plane.matchings) {
      check(matching.quantity, draft.equations[0].origin());
      check(matching.jump, draft.equations[0].origin());
    }
  }
}

}  // namespace

void check_model(Draft& draft) {
  Random random(1);
  const Points interior = sample_interior(draft.model.domain, interior_samples, Sampling::random, random);
  check_given_ends(draft, interior);
  for (const Residual& equation : draft.equations)
    check_finite(draft, draft.scope.expand(equation.sharp()), equation.origin(), interior);
  for (const auto* residuals : {&draft.equations, &draft.conditions})
    for (const Residual& residual : *residuals)
      for (const Marker& marker : draft.scope.markers_in(draft.scope.expand(residual.node)))
        if (marker.kind == Marker::Kind::mean)
          check_finite(draft, marker.argument, residual.origin(), interior);
  for (const auto* entries : {&draft.description.guesses, &draft.description.exact}) {
    for (const Entry& entry : *entries) {
      const SyntaxPtr syntax = parse_expression(entry.value);
      const Value value = draft.scope.lower(syntax).back();
      for (const NodeId part : {value.re, value.im})
        check_finite(draft, draft.scope.expand(part), {syntax}, interior);
    }
  }

  const std::vector<Points> samples = condition_points(draft.model, locus_samples, random);
  for (std::size_t k = 0; k < draft.conditions.size(); ++k)
    check_condition(draft, draft.conditions[k], samples[k]);
  for (const Residual& binding : draft.bindings)
    check_condition(
        draft, binding,
        sample_locus(draft.model, draft.model.field_fit.bindings[&binding - draft.bindings.data()].locus,
                     locus_samples, Sampling::random, random));
  check_periodic_faces(draft, random);
  check_periodic_fluxes(draft, interior);
  if (draft.model.eigen) check_eigenproblem(draft);
  check_clashes(draft, samples);
}

}  // namespace jetspan::detail
