// An unknown w that lacks a coordinate x is solved for in the whole domain, where it must not vary along x.
// Its relation R = 0 reads nothing that does. So with no flux through the ends of x, either of these has just
// its solutions:
//
//     R - c w_xx = 0        where R has a rate of w, with the factor c; steps in time can take this
//     w_xx = 0              with R = 0 as the condition at one end

#include <fmt/format.h>

#include <algorithm>

#include "core/problem/draft.h"
#include "core/problem/region.h"

namespace jetspan::detail {
namespace {

class Extender {
 public:
  explicit Extender(Draft& draft)
      : draft_(draft),
        scope_(draft.scope),
        graph_(draft.graph()),
        model_(draft.model),
        all_(axes_below(draft.model.dimension())),
        is_taken_(draft.equations.size()) {}

  void run() {
    separate_starts();
    const int parts = model_.complex ? 2 : 1;
    std::vector<int> open;
    for (int k = 0; k < model_.unknown_count() - model_.auxiliary_count; ++k)
      if (lacks(k) != 0) open.push_back(k);
    // An equation is most likely that of the unknown whose rate it has.
    std::map<int, std::size_t> own;
    for (const Tie tie : {Tie::rate, Tie::value, Tie::none})
      for (const int k : open)
        for (std::size_t e = 0; e < is_taken_.size() && !own.contains(k); ++e)
          if (!is_taken_[e] && !draft_.equations[e].is_added && tie_of(k, draft_.equations[e].node) == tie &&
              scope_.dependence(draft_.equations[e].node) == scope_.axes_of(k)) {
            own[k] = e;
            is_taken_[e] = true;
          }
    for (const int k : open) {
      const Origin origin{std::make_shared<const Syntax>(Syntax{draft_.description.unknowns[k / parts]})};
      const auto reads_it = [&](const Residual& residual) { return leading(k, residual.node).has_value(); };
      if (std::ranges::none_of(draft_.equations, reads_it) &&
          std::ranges::none_of(draft_.conditions, reads_it))
        fail(origin, fmt::format("the unknown '{}' appears in no equation or condition", model_.unknowns[k]));
      if (own.contains(k))
        extend(k, own[k]);
      else if (std::optional<Residual> moved = take_rate_condition(k))
        extend(k, add(std::move(*moved)));
      else
        hold_level(k, origin, add(added_for(origin, no_node)), open_side(k));
    }
  }

 private:
  enum class Tie { rate, value, none };

  Axes lacks(int unknown) const { return all_ & ~scope_.axes_of(unknown); }

  /// Steps need each initial value by itself, and one that is a formula of a moving coordinate reads the
  /// unknown end.
  void separate_starts() {
    if (!model_.time_axis) return;
    const std::vector<Locus::Fixed> start{{*model_.time_axis, model_.domain.bounds().lo[*model_.time_axis]}};
    std::unordered_map<NodeId, NodeId> values;
    std::vector<Residual*> others;
    for (Residual& condition : draft_.conditions) {
      if (condition.locus.fixed != start) continue;
      const auto solved =
          condition.locus.where == no_node ? solved_for(scope_, condition.node) : std::nullopt;
      if (solved && lacks(solved->first.unknown) != 0)
        values[graph_.field(solved->first)] = solved->second;
      else
        others.push_back(&condition);
    }
    for (Residual* condition : others) condition->node = graph_.substitute(condition->node, values);
  }

  std::size_t add(Residual equation) {
    draft_.equations.push_back(std::move(equation));
    return draft_.equations.size() - 1;
  }

  int time_order(Slot slot) const { return model_.time_axis ? slot.derivative[*model_.time_axis] : 0; }

  /// The derivative of the unknown that has the most rates.
  std::optional<Slot> leading(int unknown, NodeId residual) {
    residual = scope_.expand(residual);
    std::optional<Slot> found;
    for (const Slot slot : graph_.slots({&residual, 1}))
      if (slot.unknown == unknown && (!found || time_order(slot) > time_order(*found))) found = slot;
    return found;
  }

  Tie tie_of(int unknown, NodeId residual) {
    const std::optional<Slot> lead = leading(unknown, residual);
    return !lead ? Tie::none : time_order(*lead) > 0 ? Tie::rate : Tie::value;
  }

  /// A start with no width is left to slabs, for which the second form has fewer unknowns.
  bool may_step() const {
    return model_.time_axis && model_.map_of(*model_.time_axis).kind != AxisMap::Kind::square;
  }

  /// Whether a condition reads the unknown for all values of its own coordinates.
  bool determines(const Residual& condition, int unknown) {
    const auto is_lacked = [&](Locus::Fixed plane) { return (lacks(unknown) >> plane.axis & 1U) != 0; };
    return !condition.is_added && condition.locus.kind == Locus::Kind::slice &&
           std::ranges::all_of(condition.locus.fixed, is_lacked) && leading(unknown, condition.node);
  }

  NodeId curvatures(int unknown) {
    NodeId sum = graph_.constant(0);
    for (int axis = 0; axis < model_.dimension(); ++axis)
      if ((lacks(unknown) >> axis & 1U) != 0)
        sum = graph_.make(Op::add, sum, curvature(draft_, unknown, axis));
    return sum;
  }

  void hold_level(int unknown, const Origin& origin, std::size_t equation, std::optional<Locus::Fixed> open) {
    draft_.equations[equation] = added_for(origin, curvatures(unknown));
    insulate(draft_, origin, unknown, lacks(unknown), open);
  }

  /// The end at which a condition determines the unknown, if one seems to. Its derivatives there count as
  /// those of an equation.
  std::optional<Locus::Fixed> open_side(int unknown) {
    std::optional<Locus::Fixed> side;
    for (const Residual& condition : draft_.conditions) {
      if (!determines(condition, unknown)) continue;
      raise_orders(draft_, condition.node, unknown);
      const Locus::Fixed plane = condition.locus.fixed[0];
      if (condition.locus.fixed.size() == 1 && is_range_end(model_, plane) &&
          (!side || tie_of(unknown, condition.node) == Tie::rate || is_own_end(unknown, plane)))
        side = plane;
    }
    return side;
  }

  bool is_own_end(int unknown, Locus::Fixed plane) {
    return scope_.moves(plane.axis) &&
           leading(unknown,
                   scope_.ends(plane.axis)[plane.value == model_.domain.bounds().lo[plane.axis] ? 0 : 1]);
  }

  /// Turns  c w_t + r = 0  at a place into an equation, in which r is spread from there.
  std::optional<Residual> take_rate_condition(int unknown) {
    for (std::size_t k = 0; k < draft_.conditions.size() && may_step(); ++k) {
      const Residual condition = draft_.conditions[k];
      const std::optional<Slot> lead = leading(unknown, condition.node);
      if (!lead || time_order(*lead) == 0 || !determines(condition, unknown) ||
          condition.locus.where != no_node || std::ssize(condition.locus.fixed) != axis_count(lacks(unknown)))
        continue;
      const NodeId rate = graph_.field(*lead), factor = graph_.partial(condition.node, rate);
      if ((scope_.dependence(factor) & lacks(unknown)) != 0 || !graph_.is_zero(graph_.partial(factor, rate)))
        continue;
      draft_.conditions.erase(draft_.conditions.begin() + static_cast<Index>(k));
      draft_.remarks[condition.syntax->text.value] = "determines " + model_.unknowns[unknown];
      NodeId rest = graph_.substitute(condition.node, {{rate, graph_.constant(0)}});
      for (const Locus::Fixed plane : condition.locus.fixed)
        rest = spread_from(draft_, condition.origin(), rest, plane);
      return Residual{.node = graph_.make(Op::add, graph_.make(Op::multiply, factor, rate), rest),
                      .syntax = condition.syntax};
    }
    return std::nullopt;
  }

  void extend(int unknown, std::size_t equation) {
    const Residual relation = draft_.equations[equation];
    const Box& bounds = model_.domain.bounds();
    const int axis = first_axis(lacks(unknown));
    const std::optional<Slot> lead = leading(unknown, relation.node);
    const int order = lead ? time_order(*lead) : 0;
    if (axis >= model_.domain.shape_dimension() && !(order > 0 && may_step()) &&
        (axis_count(lacks(unknown)) == 1 || !model_.time_axis || !lead)) {
      const Locus::Fixed side{axis, bounds.lo[axis]};
      hold_level(unknown, relation.origin(), equation, side);
      draft_.conditions.push_back(added_for(relation.origin(), scope_.expand(relation.node),
                                            {.kind = Locus::Kind::slice, .fixed = {side}}));
      return;
    }
    if (!lead || model_.eigen || lead->derivative.order() > order)
      fail(relation.origin(),
           fmt::format(
               "{} lacks the coordinates of a shape, so its equation must hold its value or its rate, and "
               "there can be no [eigen]. A number to be found goes under [fit]",
               model_.unknowns[unknown]));
    // Only the factor's sign and rough size matter.
    NodeId factor = graph_.partial(scope_.expand(relation.node), graph_.field(*lead));
    for (const Slot slot : graph_.slots({&factor, 1}))
      if (slot.derivative.order() > 0)
        factor = graph_.substitute(factor, {{graph_.field(slot), graph_.constant(1)}});
    factor = graph_.make(Op::divide, factor, graph_.constant(order > 0 ? std::pow(signed_span(), order) : 1));
    draft_.equations[equation].node =
        graph_.make(Op::subtract, relation.node, graph_.make(Op::multiply, factor, curvatures(unknown)));
    insulate(draft_, relation.origin(), unknown, lacks(unknown));
  }

  /// Negative if the time runs backwards from final values.
  double signed_span() const {
    const int time = model_.time_axis.value_or(0);
    const Box& bounds = model_.domain.bounds();
    const auto is_final = [&](const Residual& condition) {
      return std::ranges::any_of(condition.locus.fixed, [&](Locus::Fixed plane) {
        return plane.axis == time && plane.value == bounds.hi[time];
      });
    };
    return (std::ranges::any_of(draft_.conditions, is_final) ? -1 : 1) * bounds.width(time);
  }

  Draft& draft_;
  Scope& scope_;
  Graph& graph_;
  Model& model_;
  Axes all_;
  std::vector<bool> is_taken_;  ///< By equation.
};

}  // namespace

void limit_unknowns(Draft& draft) {
  const Description& description = draft.description;
  const int parts = description.complex ? 2 : 1;
  for (int k = 0; k < std::ssize(description.unknowns); ++k) {
    const Text& name = description.unknowns[k];
    const auto named = description.arguments.find(name.value);
    if (named == description.arguments.end()) continue;
    const Axes axes = axes_named(draft.scope, named->second);
    if (axes == axes_below(draft.model.coordinates.size())) continue;
    if (const std::optional<int> time = draft.model.time_axis; time && (axes >> *time & 1U) == 0)
      fail(name,
           fmt::format("an unknown cannot lack the time; give it the equation {}_t = 0, or find it from "
                       "[[data]] as a field under [fit]",
                       name.value));
    const Axes of_shape = axes_below(region_dimension(description));
    if (((axes & of_shape) != 0 && (axes & of_shape) != of_shape) || description.regions.contains(name.value))
      fail(name,
           "an unknown has all of a shape's coordinates or none, and one of fewer coordinates has no region");
    draft.require_auto(name.place(), "an unknown of fewer coordinates");
    for (int part = 0; part < parts; ++part) draft.scope.limit_unknown(parts * k + part, axes);
  }
}

Axes axes_named(const Scope& scope, std::span<const Text> names) {
  Axes axes = 0;
  for (const Text& name : names) {
    const std::optional<int> axis = scope.axis_of(name.value);
    if (!axis)
      fail(name, fmt::format("'{}' is no coordinate{}", name.value,
                             suggestion_or_list(name.value, scope.coordinates(), "the coordinates are")));
    axes |= only_axis(axis.value_or(0));
  }
  return axes;
}

void extend_unknowns(Draft& draft) { Extender(draft).run(); }

NodeId curvature(Draft& draft, int unknown, int axis) {
  Graph& graph = draft.graph();
  return graph.make(Op::multiply, graph.constant(std::pow(draft.model.domain.bounds().width(axis), 2)),
                    draft.scope.derivative(graph.field({unknown, MultiIndex().plus(axis)}), axis));
}

bool is_range_end(const Model& model, Locus::Fixed plane) {
  const Box& bounds = model.domain.bounds();
  return plane.axis >= model.domain.shape_dimension() &&
         std::ranges::count(model.periodic_axes, plane.axis) == 0 &&
         (plane.value == bounds.lo[plane.axis] || plane.value == bounds.hi[plane.axis]);
}

std::vector<Side> sides_of(Draft& draft, int unknown, Axes axes) {
  Graph& graph = draft.graph();
  const Domain& domain = draft.model.domain;
  std::vector<Side> sides;
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    if ((axes >> axis & 1U) == 0 || std::ranges::count(draft.model.periodic_axes, axis) > 0) continue;
    const NodeId flux = graph.make(Op::multiply, graph.constant(std::pow(domain.bounds().width(axis), 2)),
                                   graph.field({unknown, MultiIndex().plus(axis)}));
    if (axis >= domain.shape_dimension()) {
      sides.push_back({{.kind = Locus::Kind::slice, .fixed = {{axis, domain.bounds().lo[axis]}}},
                       graph.make(Op::negate, flux)});
      sides.push_back({{.kind = Locus::Kind::slice, .fixed = {{axis, domain.bounds().hi[axis]}}}, flux});
      continue;
    }
    if (sides.empty()) sides.push_back({{.parts = domain.part_names()}, graph.constant(0)});
    sides[0].flux = graph.make(Op::add, sides[0].flux, graph.make(Op::multiply, graph.normal(axis), flux));
  }
  return sides;
}

void insulate(Draft& draft, const Origin& origin, int unknown, Axes axes, std::optional<Locus::Fixed> open) {
  for (Side& side : sides_of(draft, unknown, axes))
    if (!open || side.locus.fixed != std::vector{*open})
      draft.conditions.push_back(added_for(origin, side.flux, std::move(side.locus)));
}

}  // namespace jetspan::detail
