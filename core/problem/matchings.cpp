// What must be continuous across a plane that carries a point load, or a jump under a derivative.
//
// Along the plane's axis x, write a residual as  R = sum_i c_i d(A_i)/dx + sum_j l_j delta(x - p) + (the
// rest). A jump in A_i would put a delta into R, so the flux Q = sum_i c_i A_i must jump by exactly -sum_j
// l_j. Q in its turn may hold no delta, which gives the next matching, and so on down to the unknowns
// themselves. Terms whose A_i is continuous anyway are left out, and a factor that jumps is divided out.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/formula.h"
#include "core/problem/draft.h"
#include "core/random.h"

namespace jetspan::detail {
namespace {

constexpr int probe_count = 128;

struct FluxTerm {
  NodeId coefficient = no_node, argument = no_node;
};

struct Terms {
  std::vector<FluxTerm> fluxes;
  NodeId load = no_node;  ///< The factor of the delta, or zero.
};

// Tells, by evaluation on both sides, whether an expression jumps across a plane while the unknowns do not.
class JumpProbe {
 public:
  JumpProbe(Draft& draft, const Break& plane)
      : draft_(draft), plane_(plane), points_{draft.model.dimension()} {}

  bool jumps(NodeId root) {
    if (!draft_.scope.traits(root).switches) return false;
    const auto [entry, is_new] = known_.try_emplace(draft_.scope.expand(root));
    if (is_new) entry->second = measure(entry->first);
    return entry->second;
  }

 private:
  // Each cell between the other planes is as likely as any other, so that a small inclusion is not missed.
  void place_points() {
    const Model& model = draft_.model;
    std::vector<std::vector<double>> edges(model.dimension());
    for (int axis = 0; axis < model.dimension(); ++axis) edges[axis] = {model.domain.bounds().lo[axis]};
    for (const Break& other : model.breaks) edges[other.axis].push_back(other.position);
    for (int axis = 0; axis < model.dimension(); ++axis)
      edges[axis].push_back(model.domain.bounds().hi[axis]);
    Random random(1);
    std::vector<double> point(model.dimension());
    for (int k = 0; k < (model.dimension() == 1 ? 4 : probe_count); ++k) {
      for (int axis = 0; axis < model.dimension(); ++axis) {
        const int cell = random.below(static_cast<int>(edges[axis].size()) - 1);
        point[axis] = random.uniform(edges[axis][cell], edges[axis][cell + 1]);
      }
      points_.push_back(point);
    }
  }

  bool measure(NodeId root) {
    if (points_.empty()) place_points();
    const Formula formula(draft_.graph(), root);
    const std::vector<double> parameters(draft_.scope.marker_count(), 0.7);
    std::vector<double> values;
    for (Index k = 0; k < points_.size(); ++k) {
      const auto field = [k](Slot slot) {
        return Random(slot.derivative.bits() + k, slot.unknown).uniform(0.1, 0.9);
      };
      const auto at = [&](double steps) {
        points_[k][plane_.axis] = plane_.position + steps * draft_.model.rounding(plane_.axis);
        formula.run({.coordinates = points_[k], .parameters = parameters, .field = field}, values);
        return formula.output(values, 0);
      };
      // A continuous function changes as much over the next steps as it does over the plane.
      const double below = at(-2), above = at(2);
      const double beside = std::abs(at(-64) - below) + std::abs(at(64) - above);
      if (std::abs(above - below) > beside + 1e-13 * std::abs(above)) return true;
    }
    return false;
  }

  Draft& draft_;
  const Break& plane_;
  Points points_;
  std::map<NodeId, bool> known_;
};

class Matcher {
 public:
  Matcher(Draft& draft, Break& plane, const std::vector<std::vector<Marker>>& markers)
      : draft_(draft),
        scope_(draft.scope),
        graph_(draft.graph()),
        plane_(plane),
        markers_(markers),
        probe_(draft, plane),
        continuous_orders_(draft.model.unknowns.size()) {}

  void run() {
    if (!is_needed()) return;
    if (!has_differentiated_load()) find_continuous_fields();
    for (int unknown = 0; unknown < draft_.model.unknown_count(); ++unknown)
      for (int order = 0; order < continuous_orders_[unknown]; ++order)
        add(graph_.field({unknown, MultiIndex().plus(plane_.axis, order)}), graph_.constant(0));
    for (const Residual& equation : draft_.equations) {
      equation_ = &equation;
      for (NodeId quantity = equation.node; quantity != no_node;) quantity = match(quantity);
    }
  }

 private:
  bool crosses(const Marker& marker) const {
    return marker.kind == Marker::Kind::derivative && marker.axis == plane_.axis;
  }

  double strength(const Marker& marker) const {
    for (const Load& load : draft_.loads)
      if (load.leaf == marker.leaf && load.axis == plane_.axis && load.position == plane_.position)
        return load.strength;
    return 0;
  }

  bool has_load(NodeId root) {
    return scope_.traits(root).delta &&
           std::ranges::any_of(scope_.all_markers_in(root),
                               [&](const Marker& marker) { return strength(marker) != 0; });
  }

  template <class Test>
  bool any_marker(const Test& test) {
    return std::ranges::any_of(markers_,
                               [&](const auto& markers) { return std::ranges::any_of(markers, test); });
  }

  bool is_needed() {
    return any_marker([&](const Marker& marker) {
      return marker.kind == Marker::Kind::delta ? strength(marker) != 0
                                                : crosses(marker) && probe_.jumps(marker.argument);
    });
  }

  bool has_differentiated_load() {
    return any_marker([&](const Marker& marker) { return crosses(marker) && has_load(marker.argument); });
  }

  void mark_continuous(NodeId argument) {
    const Node node = graph_[scope_.expand(argument)];
    if (node.op == Op::field)
      continuous_orders_[node.index] =
          std::max(continuous_orders_[node.index], node.derivative[plane_.axis] + 1);
  }

  // A derivative of an unknown is continuous if it is differentiated twice more across the plane, or if
  // nothing in its equation could balance its jump.
  void find_continuous_fields() {
    for (std::size_t k = 0; k < markers_.size(); ++k) {
      std::vector<NodeId> arguments;
      for (const Marker& outer : markers_[k]) {
        if (!crosses(outer)) continue;
        arguments.push_back(outer.argument);
        for (const Marker& inner : scope_.all_markers_in(outer.argument))
          if (crosses(inner)) mark_continuous(inner.argument);
      }
      if (arguments.size() == 1 && !has_load(draft_.equations[k].node)) mark_continuous(arguments[0]);
    }
  }

  bool is_continuous(NodeId root) {
    const NodeId expansion = scope_.expand(root);
    return std::ranges::all_of(
               graph_.slots({&expansion, 1}),
               [&](Slot slot) { return slot.derivative[plane_.axis] < continuous_orders_[slot.unknown]; }) &&
           !has_load(root) && !probe_.jumps(root);
  }

  NodeId add_product(NodeId sum, NodeId a, NodeId b) {
    return graph_.make(Op::add, sum, graph_.make(Op::multiply, a, b));
  }

  NodeId sum_of(const std::vector<FluxTerm>& terms) {
    NodeId sum = graph_.constant(0);
    for (const FluxTerm& term : terms) sum = add_product(sum, term.coefficient, term.argument);
    return sum;
  }

  Terms terms_of(NodeId root) {
    if (const auto found = terms_.find(root); found != terms_.end()) return found->second;
    Terms terms{.load = graph_.constant(0)};
    for (const Marker& marker : scope_.markers_in(root)) {
      NodeId flux = graph_.constant(0), load = graph_.constant(strength(marker));
      if (crosses(marker)) {
        if (!is_continuous(marker.argument)) flux = marker.argument;
      } else if (marker.kind == Marker::Kind::derivative) {  // Along the plane, it commutes with the jump.
        const Terms inner = terms_of(marker.argument);
        flux = scope_.derivative(sum_of(inner.fluxes), marker.axis);
        load = scope_.derivative(inner.load, marker.axis);
      }
      if (graph_.is_zero(flux) && graph_.is_zero(load)) continue;
      const NodeId coefficient = graph_.partial(root, marker.leaf);
      if (scope_.traits(coefficient).delta)
        refuse(
            "delta is multiplied by another delta or by a derivative that jumps; use a narrow bump such as "
            "exp(-(x/w)^2)/(w*sqrt(pi))");
      if (!graph_.is_zero(flux) && !graph_.is_zero(coefficient)) terms.fluxes.push_back({coefficient, flux});
      terms.load = add_product(terms.load, coefficient, load);
    }
    return terms_[root] = terms;
  }

  bool has_continuous_factors(const Terms& terms) {
    return is_continuous(terms.load) && std::ranges::all_of(terms.fluxes, [&](const FluxTerm& term) {
             return is_continuous(term.coefficient);
           });
  }

  void divide(Terms& terms, NodeId factor) {
    for (FluxTerm& term : terms.fluxes)
      term.coefficient =
          term.coefficient == factor ? graph_.constant(1) : graph_.make(Op::divide, term.coefficient, factor);
    terms.load = graph_.make(Op::divide, terms.load, factor);
  }

  // Adds the matching that keeps a delta out of `root`, and returns its quantity, if it needs one.
  NodeId match(NodeId root) {
    Terms terms = terms_of(root);
    const auto has_unknown = [&](const FluxTerm& term) {
      return graph_.uses(scope_.expand(term.argument)).fields;
    };
    const auto first = std::ranges::find_if(terms.fluxes, has_unknown);
    if (first == terms.fluxes.end()) {
      if (!graph_.is_zero(terms.load) || !terms.fluxes.empty())
        refuse(
            "a point load, or the derivative of a jump, has no highest derivative of an unknown to balance "
            "it");
      return no_node;
    }
    const bool alone = terms.fluxes.size() == 1 && graph_.is_zero(terms.load);
    if (alone || graph_.is_constant(first->coefficient) || !has_continuous_factors(terms))
      divide(terms, first->coefficient);
    if (!has_continuous_factors(terms))
      refuse(
          "a factor that jumps multiplies a point load or the derivative of another jump, which has no "
          "single meaning; write each flux under its derivative, as in diff(k*u_x, x)");

    const NodeId flux = sum_of(terms.fluxes);
    const NodeId load = scope_.expand(terms.load);
    if (!graph_.uses(load).fields && !graph_.uses(load).parameters) {
      add(flux, graph_.make(Op::negate, load));
    } else {  // A jump is given data, so a load that is not goes into the quantity, times a unit step.
      const NodeId below =
          graph_.make(Op::less, graph_.coordinate(plane_.axis), graph_.constant(plane_.position));
      add(add_product(flux, load,
                      graph_.make(Op::select, below, graph_.constant(-0.5), graph_.constant(0.5))),
          graph_.constant(0));
    }
    return flux;
  }

  void add(NodeId quantity, NodeId jump) {
    const Matching matching{scope_.expand(quantity), jump};
    if (added_.insert({matching.quantity, matching.jump}).second) plane_.matchings.push_back(matching);
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    fail(equation_->origin(),
         fmt::format("at {} = {:.6g}, {}", draft_.model.coordinates[plane_.axis], plane_.position, cause));
  }

  Draft& draft_;
  Scope& scope_;
  Graph& graph_;
  Break& plane_;
  const std::vector<std::vector<Marker>>& markers_;  ///< All of each equation.
  JumpProbe probe_;
  std::vector<int> continuous_orders_;  ///< For each unknown, how many of u, u_x, ... are continuous.
  const Residual* equation_ = nullptr;
  std::map<NodeId, Terms> terms_;
  std::set<std::pair<NodeId, NodeId>> added_;
};

}  // namespace

void find_matchings(Draft& draft) {
  std::vector<std::vector<Marker>> markers;
  for (const Residual& equation : draft.equations)
    markers.push_back(draft.scope.all_markers_in(equation.node));
  const bool is_rough = std::ranges::any_of(draft.equations, [&](const Residual& equation) {
    const Traits traits = draft.scope.traits(equation.node);
    return traits.switches || traits.delta;
  });
  for (Break& plane : draft.model.breaks)
    if (is_rough || !plane.is_knot) Matcher(draft, plane, markers).run();
}

}  // namespace jetspan::detail
