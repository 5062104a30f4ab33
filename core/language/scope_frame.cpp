// Coordinates that are images of reference ones, unknowns of fewer coordinates, and delays.

#include <fmt/format.h>

#include <algorithm>

#include "core/earlier_value.h"
#include "core/language/scope.h"

namespace jetspan::detail {

void Scope::redefine(std::string_view name, Value value) {
  symbols_[symbol_index_.find(name)->second].value = std::move(value);
}

void Scope::forget_definitions() {
  for (Symbol& symbol : symbols_)
    if (symbol.syntax) symbol.value.reset();
}

void Scope::map_axis(int axis, const AxisMap& map) {
  frames_[axis] = {map, map.position(graph(), axis), map.slope(graph(), axis)};
  redefine(coordinates_[axis], algebra_.real(position(axis)));
}

void Scope::move_axis(int axis, const AxisMap& map, NodeId from, NodeId to) {
  Graph& g = graph();
  Frame& frame = frames_[axis] = {.map = map, .ends = {from, to}};
  const auto [shift, scale] = motion(axis);
  frame.position = g.make(Op::add, shift, g.make(Op::multiply, scale, map.position(g, axis)));
  frame.slope = g.make(Op::divide, map.slope(g, axis), scale);
  redefine(coordinates_[axis], algebra_.real(frame.position));
}

std::array<NodeId, 2> Scope::motion(int axis) {
  const auto [from, to] = ends(axis);
  if (!map_of(axis).is_infinite()) return {from, graph().make(Op::subtract, to, from)};
  return {map_of(axis).kind == AxisMap::Kind::above ? from : to, graph().constant(1)};
}

std::optional<int> Scope::axis_at(const Value& value) const {
  const auto found = std::ranges::find(frames_, value.re, &Frame::position);
  if (found == frames_.end() || !algebra_.is_real(value)) return std::nullopt;
  return static_cast<int>(found - frames_.begin());
}

NodeId Scope::stretch(int axis) {
  return graph().make(Op::divide, moves(axis) ? motion(axis)[1] : graph().constant(1),
                      map_of(axis).slope(graph(), axis));
}

// No end depends on a coordinate that itself moves, so dq_m/dx_k = -(dq_m/dx_m) (dx_m/dq_k) (dq_k/dx_k).
NodeId Scope::slope(int reference, int axis) {
  Graph& g = graph();
  if (reference == axis) return frames_[axis].slope;
  if (!moves(reference) || moves(axis)) return g.constant(0);
  const NodeId drift = g.make(Op::multiply, g.derivative(position(reference), axis), frames_[axis].slope);
  return g.make(Op::negate, g.make(Op::multiply, drift, frames_[reference].slope));
}

NodeId Scope::stated_derivative(NodeId argument, int axis) {
  NodeId sum = graph().constant(0);
  for (int k = 0; k < std::ssize(frames_); ++k)
    if (const NodeId factor = slope(k, axis); !graph().is_zero(factor))
      sum = graph().make(Op::add, sum, graph().make(Op::multiply, factor, derivative(argument, k)));
  return sum;
}

NodeId Scope::in_stated_axes(int axis, const std::function<NodeId(int)>& covector) {
  NodeId sum = graph().constant(0);
  for (int k = 0; k < std::ssize(frames_); ++k)
    if (coordinates_[k] != "t")
      sum = graph().make(Op::add, sum, graph().make(Op::multiply, slope(k, axis), covector(k)));
  return sum;
}

NodeId Scope::stated_length(const std::function<NodeId(int)>& covector) {
  NodeId sum = graph().constant(0);
  for (int axis = 0; axis < std::ssize(frames_); ++axis) {
    const NodeId part = coordinates_[axis] == "t" ? graph().constant(0) : in_stated_axes(axis, covector);
    sum = graph().make(Op::add, sum, graph().make(Op::multiply, part, part));
  }
  // A root of a lone square would become an abs, and so a kink.
  return graph().make(Op::exp, graph().make(Op::multiply, graph().constant(0.5), graph().make(Op::log, sum)));
}

// Only an end that varies in space turns the normal.
NodeId Scope::normal(int axis) {
  bool is_slanted = false;
  for (int m = 0; m < std::ssize(frames_); ++m)
    for (int k = 0; k < std::ssize(frames_) && moves(m); ++k)
      is_slanted = is_slanted || (k != m && coordinates_[k] != "t" && !graph().is_zero(slope(m, k)));
  if (!is_slanted) return graph().normal(axis);
  const auto reference = [this](int k) { return graph().normal(k); };
  return graph().make(Op::divide, in_stated_axes(axis, reference), stated_length(reference));
}

NodeId Scope::density(const Extent& extent) {
  NodeId product = graph().constant(1);
  if (!is_mapped()) return product;
  const auto times = [&](NodeId factor) { product = graph().make(Op::multiply, product, factor); };
  for (int axis = 0; axis < std::ssize(frames_); ++axis) {
    const bool is_fixed = std::ranges::count(extent.fixed, axis, &Locus::Fixed::axis) > 0;
    const bool is_slanted = is_fixed && moves(axis) && extent.fixed.size() == 1 &&
                            (dependence(position(axis)) & ~extent.rest & ~only_axis(axis)) != 0;
    if ((extent.rest >> axis & 1U) == 0 && (!is_fixed || is_slanted)) times(stretch(axis));
    if (is_slanted) times(stated_length([&](int k) { return graph().constant(k == axis ? 1 : 0); }));
  }
  if (extent.is_surface()) times(stated_length([this](int k) { return graph().normal(k); }));
  return product;
}

std::optional<double> Scope::reference(int axis, const Value& value, const Origin& origin) {
  const Frame& frame = frames_[axis];
  const NodeId place = value.array ? no_node : expand(value.re);
  if (place != no_node && std::ranges::count(frame.ends, place) > 0)
    return place == frame.ends[0] ? frame.map.range().lo : frame.map.range().hi;
  if (frame.map.is_identity()) return number(value, origin);
  if (moves(axis)) return std::nullopt;
  const bool is_far = place != no_node && graph().is_constant(place) && std::isinf(graph()[place].value);
  const double x = is_far ? graph()[place].value : number(value, origin), q = frame.map.reference(x);
  const auto [lo, hi] = frame.map.range();
  if (q < lo - 1e-14 || q > hi + 1e-14)
    fail(origin, fmt::format("{0} = {1} is outside the domain, where {0} runs from {2} to {3}",
                             coordinates_[axis], x, frame.map.position(lo), frame.map.position(hi)));
  return std::clamp(q, lo, hi);
}

void Scope::visit_derivatives(Slot slot, Axes axes, const std::function<void(Slot)>& visit) const {
  visit(slot);
  for (int axis = 0; axis < std::ssize(frames_) && slot.derivative.order() < max_derivative_order; ++axis)
    if ((axes >> axis & 1U) != 0)
      visit_derivatives({slot.unknown, slot.derivative.plus(axis)}, axes & ~axes_below(axis), visit);
}

void Scope::limit_unknown(int unknown, Axes axes) {
  unknown_axes_[unknown] = axes;
  visit_derivatives({unknown}, axes, [&](Slot slot) {
    for (int axis = 0; axis < std::ssize(frames_); ++axis)
      if ((axes >> axis & 1U) == 0) graph().set_derivative(graph().field(slot), axis, graph().constant(0));
  });
}

int Scope::add_auxiliary(Axes axes) {
  const int unknown = static_cast<int>(unknown_axes_.size());
  unknown_axes_.emplace_back();
  limit_unknown(unknown, axes);
  return unknown;
}

Axes Scope::dependence(NodeId id) {
  const Traits own = traits(id);
  const Uses uses = graph().uses(own.expansion);
  const Axes all = axes_below(coordinates_.size());
  if (uses.normals) return all;
  Axes axes = own.rest;
  if (!uses.fields && !uses.callbacks) return (axes | uses.axes) & all;
  for (const NodeId part : graph().reachable({&own.expansion, 1})) {
    const EarlierValue* earlier = EarlierValue::of(graph(), part);
    const Node& node = graph()[part];
    if (node.op == Op::field || earlier != nullptr)
      axes |= axes_of(earlier != nullptr ? earlier->slot.unknown : node.index);
    else if (operand_count(node.op) == 0)
      axes |= graph().uses(part).axes;
  }
  return axes & all;
}

Axes Scope::dependence(const Value& value) {
  Axes axes = 0;
  for (const auto& [part, index] : components(value)) axes |= dependence(part.re) | dependence(part.im);
  return axes;
}

NodeId Scope::substitute(NodeId root, std::unordered_map<NodeId, NodeId> images) {
  for (const Marker& marker : markers_in(root))
    if (marker.kind == Marker::Kind::derivative && !images.contains(marker.leaf))
      if (const NodeId argument = substitute(marker.argument, images); argument != marker.argument)
        images[marker.leaf] = derivative(argument, marker.axis);
  return graph().substitute(root, images);
}

// With all that a derivative of it may ask for.
NodeId Scope::earlier_value(Slot slot, double lag) {
  if (const auto known = earlier_values_.find({slot, lag}); known != earlier_values_.end())
    return known->second;
  const NodeId leaf = earlier_values_[{slot, lag}] = graph().callback(EarlierValue{slot, lag});
  for (int axis = 0; axis < std::ssize(frames_) && slot.derivative.order() < max_derivative_order; ++axis)
    graph().set_derivative(leaf, axis,
                           (axes_of(slot.unknown) >> axis & 1U) == 0
                               ? graph().constant(0)
                               : earlier_value({slot.unknown, slot.derivative.plus(axis)}, lag));
  return leaf;
}

Value Scope::call_delay(const Value& argument, const Value& written_lag) {
  const std::optional<int> time = axis_of("t");
  if (!time) throw InputError("delay needs a time; add a range of t under [domain]");
  if (frames_.size() > 4) throw InputError("a delay can have at most three coordinates beside the time");
  for (int axis = 0; axis < std::ssize(frames_); ++axis)
    if (moves(axis) || (axis == time && frames_[axis].map.is_infinite()))
      throw InputError("a delay needs a finite range of time, and ends that stand still");
  require_number(written_lag);
  const Node constant = graph()[expand(written_lag.re)];
  if (constant.op != Op::constant || !algebra_.is_real(written_lag))
    throw InputError(
        "a delay must be a given constant; one that varies or is fitted is not supported. To compare "
        "several, put it under [define] and use --sweep");
  const double lag = constant.value;
  if (!(lag >= 0 && std::isfinite(lag)))
    throw InputError(fmt::format("this delay is {}; it must be finite, and not negative", lag));

  Graph& g = graph();
  const NodeId now = g.coordinate(*time), then = g.make(Op::subtract, now, g.constant(lag));
  const auto of = [&](NodeId part) {
    const Traits own = traits(part);
    if (own.mean)
      throw InputError("put the delay inside the integral or the value, as in value(delay(u, 1) at x = 0)");
    if (own.delta || own.jump) throw InputError("a delta or a jump cannot be delayed");
    std::unordered_map<NodeId, NodeId> images{{now, then}};
    for (const NodeId id : g.reachable({&own.expansion, 1})) {
      if (const EarlierValue* inner = EarlierValue::of(g, id))
        images[id] = earlier_value(inner->slot, inner->lag + lag);
      else if (g[id].op == Op::callback)
        throw InputError("a callback cannot be delayed; let the function itself take the earlier time");
      if (g[id].op != Op::field) continue;
      const Slot slot{g[id].index, g[id].derivative};
      images[id] = earlier_value(slot, lag);
      if (!histories_.contains(slot.unknown)) continue;
      auto [history, start] = histories_[slot.unknown];
      for (int axis = 0; axis < std::ssize(frames_); ++axis)
        for (int n = 0; n < slot.derivative[axis]; ++n) history = g.derivative(history, axis);
      images[id] = g.make(Op::select, g.make(Op::less, then, g.constant(start)),
                          g.substitute(history, {{now, then}}), images[id]);
    }
    return g.substitute(own.expansion, images);
  };
  return lag == 0 ? argument : map(argument, [&](const Value& part) {
    return Value{of(part.re), of(part.im)};
  });
}

}  // namespace jetspan::detail
