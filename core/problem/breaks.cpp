// Finds the planes on which the problem is not smooth, and the jumps that lie on no plane.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/language/limits.h"
#include "core/problem/draft.h"
#include "core/problem/roots.h"
#include "core/switches.h"

namespace jetspan::detail {
namespace {

class BreakFinder {
 public:
  explicit BreakFinder(Draft& draft)
      : draft_(draft),
        scope_(draft.scope),
        graph_(draft.graph()),
        bounds_(draft.model.domain.bounds()),
        planes_(draft.model.dimension()) {}

  void run() {
    for (const Residual& condition : draft_.conditions)
      for (const auto& [axis, value] : condition.locus.fixed) add_plane(axis, value);
    for (const Residual& equation : draft_.equations) {
      add_loads(equation);
      add_switches(equation, equation.node);
      if (equation.region != no_node) add_switches(equation, equation.region);
    }
    for (const Residual& condition : draft_.loaded_conditions) {
      add_loads(condition);
      add_switches(condition, condition.node);
    }
    draft_.extras.visit_extras([&](NodeId root) {
      if (root != no_node) add_switches(draft_.equations[0], root);
    });
    for (const Residual& condition : draft_.on_sides) add_switches(condition, condition.locus.where);

    for (const Residual& condition : draft_.conditions) {
      add_switches(condition, on_slice(condition.node, condition.locus));
      for (const NodeId id : graph_.reachable({&condition.node, 1})) used_.insert(id);
      if (condition.locus.where != no_node)
        add_switches(condition, on_slice(condition.locus.where, condition.locus));
    }
    for (const TableUse& table : scope_.table_uses())
      if (used_.contains(table.node) || used_.contains(scope_.expand(table.node))) add_knots(table);
    for (const Residual& equation : draft_.equations) {
      find_curved_flux_jump(equation);
      note_outer_jump(equation);
    }
    if (const int time = draft_.model.time_axis.value_or(0); draft_.model.has_delay())
      for (const double echo : echoes(draft_, planes_[time])) add_plane(time, echo, false);
    for (int axis = 0; axis < std::ssize(planes_); ++axis)
      for (const double position : planes_[axis])
        draft_.model.breaks.push_back({axis, position, {}, knots_.contains({axis, position})});
  }

 private:
  Axes axes_of(NodeId id) const { return graph_.uses(id).axes & axes_below(planes_.size()); }
  bool is_given(NodeId id) const {
    return !graph_.uses(id).fields && !graph_.uses(id).parameters && !graph_.uses(id).normals;
  }
  bool is_planar(NodeId id) const { return is_given(id) && axis_count(axes_of(id)) <= 1; }

  // The plane at this position up to rounding; nothing if it is not strictly inside the bounds.
  std::optional<double> add_plane(int axis, double position, bool is_counted = true) {
    const double rounding = draft_.model.rounding(axis);
    if (position <= bounds_.lo[axis] + rounding || position >= bounds_.hi[axis] - rounding)
      return std::nullopt;
    std::set<double>& planes = planes_[axis];
    if (const auto near = planes.lower_bound(position - rounding);
        near != planes.end() && *near <= position + rounding)
      return *near;
    if (is_counted && ++plane_count_ > max_breaks)
      throw InputError(fmt::format("there are more than {} jumps and kinks, which is the limit", max_breaks));
    planes.insert(position);
    return position;
  }

  NodeId on_slice(NodeId root, const Locus& locus) {
    if (!scope_.traits(root).switches) return root;
    std::unordered_map<NodeId, NodeId> values;
    for (const auto& [axis, value] : locus.fixed) values[graph_.coordinate(axis)] = graph_.constant(value);
    return graph_.substitute(root, values);
  }

  std::vector<NodeId> switching_functions(NodeId id) {
    const Node node = graph_[id];
    const NodeId a = node.operands[0], b = node.operands[1];
    return level_functions(graph_, scope_.expand(b == no_node ? a : graph_.make(Op::subtract, a, b)));
  }

  const std::vector<double>& roots(NodeId function) {
    if (!roots_.contains(function))
      roots_[function] = finder_.find(graph_, function, bounds_, first_axis(axes_of(function)));
    return roots_[function];
  }

  void add_switches(const Residual& residual, NodeId root) {
    std::vector<NodeId> parts{root};
    for (const Marker& marker : scope_.all_markers_in(root))
      if (marker.argument != no_node) parts.push_back(marker.argument);
    for (const NodeId id : graph_.reachable(parts)) {
      used_.insert(id);
      if (!is_switch(graph_[id].op) || graph_.is_seam(id) || !searched_.insert(id).second) continue;
      const Origin origin = scope_.origin(id).value_or(residual.origin());
      with_place(origin.syntax->text, origin.offset, [&] {
        for (const NodeId function : switching_functions(id))
          if (is_planar(function))
            for (const double position : roots(function)) add_plane(first_axis(axes_of(function)), position);
      });
    }
  }

  // Steps can afford every knot. Patches cannot, and find too many for themselves.
  void add_knots(const TableUse& table) {
    const std::optional<int> time = draft_.model.time_axis;
    for (int k = 0; k < table.grid->argument_count(); ++k) {
      const NodeId argument = scope_.expand(table.arguments[k]);
      if (graph_.is_constant(argument)) continue;
      const int axis = first_axis(axes_of(argument));
      if (table.grid->hides_jumps() && !(is_planar(argument) && axis == time))
        if (const auto origin = scope_.origin(table.node))
          draft_.require_weak(*origin, "a step table of this size");
      if (!is_planar(argument)) continue;
      const std::vector<double> knots = table.grid->rough_knots(k);
      const NodeId slope = graph_.derivative(argument, axis);
      const bool is_affine = graph_.is_constant(slope);
      if ((!is_affine || axis != time) && std::ssize(knots) > (is_affine ? max_breaks : max_breaks / 20))
        continue;
      const double start = graph_.evaluate(argument, {.coordinates = bounds_.lo});
      for (const double knot : knots)
        for (const double root : is_affine
                                     ? std::vector{bounds_.lo[axis] + (knot - start) / graph_[slope].value}
                                     : roots(graph_.make(Op::subtract, argument, graph_.constant(knot))))
          if (const std::optional<double> position = add_plane(axis, root, false))
            knots_.emplace(axis, *position);
    }
  }

  void add_loads(const Residual& equation) {
    for (const Marker& marker : scope_.all_markers_in(equation.node)) {
      if (marker.kind != Marker::Kind::delta || !searched_.insert(marker.leaf).second) continue;
      const Origin origin = scope_.origin(marker.leaf).value_or(equation.origin());
      with_place(origin.syntax->text, origin.offset, [&] { add_load(marker); });
    }
  }

  void add_load(const Marker& delta) {
    const int axis = delta.axis;
    const std::string& name = draft_.model.coordinates[axis];
    if (roots(delta.argument).empty())
      throw InputError(fmt::format(
          "this load is nowhere inside the domain, where {} runs from {} to {}; a load on an end is "
          "stated as a condition there",
          name, bounds_.lo[axis], bounds_.hi[axis]));
    const NodeId slope = graph_.derivative(delta.argument, axis);
    std::vector<double> point = bounds_.lo;
    for (const double root : roots(delta.argument)) {
      const std::optional<double> position = add_plane(axis, root);
      if (!position && reaches_axis(draft_) && axis == draft_.scope.space()[0] &&
          root <= draft_.model.rounding(axis))
        throw InputError(
            "a source cannot lie on the axis itself. Spread it over a small region, as in if(r^2 + z^2 < "
            "a^2, 3*Q/(4*pi*a^3), 0), or solve in three dimensions");
      if (!position)
        throw InputError(
            fmt::format("this load sits on the end {0} = {1:.6g} of the domain; state it as a condition "
                        "there, such as u_{0} = 1 at {0} = {1:.6g}",
                        name, root));
      point[axis] = *position;
      const double strength = 1 / std::abs(graph_.evaluate(slope, {.coordinates = point}));
      if (!std::isfinite(strength) || strength == 0)
        throw InputError(
            fmt::format("the argument of delta must cross zero with a finite slope, but does not at {} = {}",
                        name, root));
      const auto is_same = [&](const Load& load) {
        return load.leaf == delta.leaf && load.position == *position;
      };
      if (std::ranges::none_of(draft_.loads, is_same))
        draft_.loads.push_back({delta.leaf, axis, *position, strength});
    }
  }

  struct Jump {
    NodeId test = no_node, function = no_node;
  };

  // The jumps in `root` that a derivative along `axis` would cross, once for each switching function.
  std::vector<Jump> jumps_across(NodeId root, int axis) {
    std::vector<Jump> found;
    if (!scope_.traits(root).switches) return found;
    root = scope_.expand(root);
    for (const NodeId id : graph_.reachable({&root, 1}))
      if (is_jump(graph_[id].op) && !graph_.is_seam(id))
        for (const NodeId function : switching_functions(id))
          if (graph_.uses(function).fields || (axes_of(function) >> axis & 1U) != 0)
            found.push_back({id, function});
    return found;
  }

  void find_curved_flux_jump(const Residual& equation) {
    for (const Marker& marker : scope_.all_markers_in(equation.node)) {
      if (marker.kind != Marker::Kind::derivative) continue;
      for (const auto [test, function] : jumps_across(marker.argument, marker.axis)) {
        if (is_planar(function)) continue;
        draft_.curved_jumps.insert(test);
        if (!draft_.model.curved_flux_jump) draft_.model.curved_flux_jump = equation.source();
      }
    }
  }

  // k*u_xx with a jumping k, where diff(k*u_x, x) was probably meant.
  void note_outer_jump(const Residual& equation) {
    if (!scope_.traits(equation.node).switches) return;
    for (const Marker& marker : scope_.markers_in(equation.node)) {
      if (marker.kind != Marker::Kind::derivative || marker.axis == draft_.model.time_axis ||
          scope_.traits(marker.leaf).order < 2 || scope_.traits(marker.argument).switches)
        continue;
      const auto is_inside = [&](Jump jump) {
        return is_planar(jump.function) ? !roots(jump.function).empty() : !graph_.uses(jump.function).fields;
      };
      if (std::ranges::none_of(jumps_across(graph_.partial(equation.node, marker.leaf), marker.axis),
                               is_inside))
        continue;
      draft_.model.notes.push_back(
          fmt::format("in \"{0}\" a coefficient that jumps stands outside the derivatives, as in "
                      "k*laplace(T) or k*T_{1}{1}, so the slope is continuous across the jump and the flux "
                      "is not; for a continuous flux write diff(k*T_{1}, {1})",
                      equation.syntax->text.value, draft_.model.coordinates[marker.axis]));
      return;
    }
  }

  Draft& draft_;
  Scope& scope_;
  Graph& graph_;
  const Box& bounds_;
  RootFinder finder_;
  std::vector<std::set<double>> planes_;
  int plane_count_ = 0;
  std::map<NodeId, std::vector<double>> roots_;
  std::set<NodeId> searched_, used_;
  std::set<std::pair<int, double>> knots_;
};

}  // namespace

void find_breaks(Draft& draft) { BreakFinder(draft).run(); }

}  // namespace jetspan::detail
