// A field under [fit] is its start plus a sum of Chebyshev polynomials of a total degree, on the domain's
// bounds.

#include <fmt/format.h>

#include <algorithm>

#include "core/problem/draft.h"
#include "core/problem/region.h"

namespace jetspan::detail {
namespace {

/// The total degree at each level, for a field of one, two and three coordinates. Saved solutions rest on the
/// last.
constexpr std::array<std::array<int, FieldFit::levels>, 3> total_degrees{
    {{6, 14, 28, 56}, {4, 8, 13, 19}, {2, 4, 6, 9}}};

Interval bounds_of(Draft& draft, Scope& plain, std::span<const SyntaxPtr> definitions, const Text& field,
                   int axis) {
  const Description& description = draft.description;
  const int first = region_dimension(description);
  if (draft.scope.moves(axis))
    fail(field, "a fitted field cannot be a function of a coordinate whose range moves");
  if (axis >= first)
    return interval_of(draft.scope.map_of(axis).is_identity() ? plain : draft.scope,
                       description.ranges[axis - first]);
  const ShapePtr shape = build_region(description, definitions, plain);
  const Domain domain = with_place(description.shape.value_or(field), 0, [&] { return Domain(shape, {}); });
  return {domain.bounds().lo[axis], domain.bounds().hi[axis]};
}

/// T_0 to T_degree, from products of those of half the degree. Interval arithmetic bounds that far better
/// than the three-term recurrence.
std::vector<NodeId> chebyshev(Graph& graph, int axis, Interval range, int degree) {
  const NodeId s =
      graph.make(Op::multiply, graph.constant(2 / range.width()),
                 graph.make(Op::subtract, graph.coordinate(axis), graph.constant((range.lo + range.hi) / 2)));
  std::vector<NodeId> all{graph.constant(1), s};
  for (int n = 2; n <= degree; ++n)
    all.push_back(graph.make(
        Op::subtract,
        graph.make(Op::multiply, graph.constant(2), graph.make(Op::multiply, all[n / 2], all[n - n / 2])),
        all[n % 2]));
  return all;
}

/// Calls `visit` with each product of one polynomial of each axis, whose degrees add up to `degree`.
template <class Visit>
void visit_products(Graph& graph, std::span<const std::vector<NodeId>> axes, int degree, NodeId factor,
                    const Visit& visit) {
  if (axes.empty() && degree == 0) visit(factor);
  for (int own = 0; own <= degree && !axes.empty(); ++own)
    visit_products(graph, axes.subspan(1), degree - own, graph.make(Op::multiply, factor, axes[0][own]),
                   visit);
}

/// An initial value that is found from readings agrees with the values that are given on the boundary. It
/// would otherwise start with a jump, which they cannot show.
void bind_missing_starts(Draft& draft) {
  const std::optional<int> time = draft.model.time_axis;
  Graph& graph = draft.graph();
  const auto is_timed = [&](const Residual& condition) {
    return std::ranges::count(condition.locus.fixed, time, &Locus::Fixed::axis) > 0;
  };
  for (const Residual& start : draft.conditions) {
    const auto missing = time && start.syntax->text.label == missing_label && is_timed(start)
                             ? solved_for(draft.scope, start.node)
                             : std::nullopt;
    if (!missing) continue;
    for (const Residual& side : draft.conditions) {
      const auto given = is_timed(side) || side.is_elsewhere || side.locus.kind == Locus::Kind::once
                             ? std::nullopt
                             : solved_for(draft.scope, side.node);
      if (!given || given->first != Slot{missing->first.unknown} || !graph.uses(given->second).is_formula())
        continue;
      const NodeId value =
          missing->first.derivative.order() == 0 ? given->second : graph.derivative(given->second, *time);
      Residual& binding = draft.bindings.emplace_back(side);
      binding.node = graph.make(
          Op::subtract, missing->second,
          graph.substitute(value, {{graph.coordinate(*time), graph.constant(start.locus.fixed[0].value)}}));
    }
  }
}

}  // namespace

void expand_fields(Draft& draft, Scope& plain, std::span<const SyntaxPtr> definitions) {
  const Description& description = draft.description;
  Model& model = draft.model;
  Graph& graph = draft.graph();
  for (const FieldEntry& entry : description.fields) {
    if (description.data.empty())
      fail(entry.name, fmt::format("the field {} is found from readings; add [[data]]", entry.name.value));
    const Axes axes = axes_named(draft.scope, entry.coordinates);
    if (axis_count(axes) > 3 || model.coordinates.size() > 4)
      fail(entry.name, "a fitted field has at most three coordinates, in a problem of at most four");
    const int degree = axes == 0 ? 0 : total_degrees[axis_count(axes) - 1][description.field_level];
    std::vector<std::vector<NodeId>> polynomials;
    for (Axes left = axes; left != 0; left &= left - 1)
      polynomials.push_back(chebyshev(graph, first_axis(left),
                                      bounds_of(draft, plain, definitions, entry.name, first_axis(left)),
                                      degree));

    FittedField& field = model.field_fit.fields.emplace_back(
        FittedField{entry.name.value, graph.constant(0), static_cast<int>(model.parameters.size())});
    for (int total = 0; total <= degree; ++total)
      visit_products(graph, polynomials, total, graph.constant(1), [&](NodeId product) {
        field.value = graph.make(Op::add, field.value,
                                 graph.make(Op::multiply, draft.scope.add_coefficient(), product));
        field.degrees.push_back(total);
        model.parameters.push_back({Parameter::Kind::given, entry.name.value});
      });
    draft.require_auto(entry.name.place(), "a field under [fit]");
  }
  for (std::size_t k = 0; k < description.fields.size(); ++k) {
    const FieldEntry& entry = description.fields[k];
    const Value start = draft.scope.lower(entry.start);
    const NodeId formula = draft.scope.expand(start.re);
    if (!graph.uses(formula).is_formula() || !draft.scope.algebra().is_real(start) ||
        (graph.uses(formula).axes & ~axes_named(draft.scope, entry.coordinates)) != 0)
      fail(entry.start, "the start of a field is a real formula of the field's own coordinates");
    NodeId& value = model.field_fit.fields[k].value;
    value = graph.make(Op::add, formula, value);
    draft.scope.redefine(entry.name.value, draft.scope.algebra().real(value));
  }
  if (description.fields.empty()) return;
  model.field_fit.can_grow = description.field_level + 1 < FieldFit::levels;
  model.field_fit.at_level = [stated = description](int level) {
    Description sized = stated;
    sized.field_level = level;
    return compile(std::move(sized)).model;
  };
}

void take_bindings(Draft& draft) {
  if (draft.description.fields.empty()) return;
  bind_missing_starts(draft);
  std::erase_if(draft.conditions, [&](const Residual& condition) {
    const auto reads_unknown = [&](const Marker& marker) {
      return marker.argument != no_node && draft.graph().uses(marker.argument).fields;
    };
    if (draft.graph().uses(condition.node).fields ||
        std::ranges::any_of(draft.scope.all_markers_in(condition.node), reads_unknown))
      return false;
    if (condition.locus.kind == Locus::Kind::once || condition.is_elsewhere ||
        draft.scope.traits(condition.node).mean)
      fail(condition.origin(),
           "a condition on a fitted field alone holds 'on' a boundary or 'at' a place, and has no integral");
    draft.bindings.push_back(condition);
    draft.remarks[condition.syntax->text.value] = "binds a fitted field";
    return true;
  });
}

}  // namespace jetspan::detail
