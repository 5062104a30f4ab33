// Rewrites each equation as  div F + S = 0.
//
// An equation is  R = sum_i c_i d(A_i)/dx_i + (the rest),  where the A_i are what stands under an outer
// derivative. Each c_i A_i goes to the flux along x_i, and -A_i d(c_i)/dx_i to the source. So the flux that
// the user wrote is the one that is continuous. A factor c_i that jumps is divided out first. Derivatives in
// time stay in the source.

#include <algorithm>

#include "core/problem/draft.h"
#include "core/switches.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

/// `coefficient` times the derivative of `argument` along `axis`.
struct Term {
  NodeId coefficient = no_node, argument = no_node;
  int axis = 0;
};

class FluxFinder {
 public:
  /// With `transports`, an unknown of first order in time has a flux even without a second derivative.
  FluxFinder(Draft& draft, bool transports)
      : draft_(draft),
        transports_(transports),
        scope_(draft.scope),
        graph_(draft.graph()),
        dimension_(draft.model.dimension()),
        time_(draft.model.time_axis) {}

  std::optional<FluxForm> run() {
    form_ = draft_.extras;
    form_.is_multiplier.assign(draft_.model.unknowns.size(), true);
    for (const Residual& equation : draft_.equations)
      for (const Slot& slot : slots_of(equation.node)) {
        if (space_order(slot) > 2) return std::nullopt;
        if (space_order(slot) == 2 ||
            (transports_ && draft_.model.orders[slot.unknown][time_.value_or(0)] == 1))
          form_.is_multiplier[slot.unknown] = false;
      }
    if (std::ranges::count(form_.is_multiplier, false) == 0) return std::nullopt;
    for (const Residual& equation : draft_.equations)
      if (!add_equation(equation.node)) return std::nullopt;
    for (const Residual& condition : draft_.conditions)
      if (!is_pointwise(condition.node)) return std::nullopt;
    for (const Joint& joint : form_.joints)
      if (!is_pointwise(joint.residual)) return std::nullopt;
    return std::move(form_);
  }

 private:
  std::vector<Slot> slots_of(NodeId root) {
    root = scope_.expand(root);
    return graph_.slots({&root, 1});
  }

  int time_order(Slot slot) const { return time_ ? slot.derivative[*time_] : 0; }
  int space_order(Slot slot) const { return slot.derivative.order() - time_order(slot); }

  bool jumps(NodeId root) const {
    return reads(graph_, root, [&](NodeId id) { return is_jump(graph_[id].op) && !graph_.is_seam(id); });
  }

  /// Whether the weak form can evaluate this: it reads values, gradients and rates of values, and no fitted
  /// constant moves a switch in it.
  bool is_pointwise(NodeId root) {
    const auto is_known = [&](Slot slot) {
      if (time_order(slot) > 0) return space_order(slot) == 0 && time_order(slot) <= 2;
      return slot.derivative.order() <= (form_.is_multiplier[slot.unknown] ? 0 : 1);
    };
    return std::ranges::all_of(slots_of(root), is_known) && !reads(graph_, root, [&](NodeId id) {
             const Uses uses = graph_.uses(id);
             return is_switch(graph_[id].op) && uses.parameters && uses.axes != 0;
           });
  }

  /// A jump in a flux must lie on a surface that a formula gives.
  bool has_moving_jump(NodeId flux) const {
    return reads(graph_, flux, [&](NodeId id) {
      const Uses uses = graph_.uses(id);
      return is_jump(graph_[id].op) && !graph_.is_seam(id) && (uses.fields || uses.callbacks);
    });
  }

  bool jumps_in_time(NodeId root) const {
    return reads(graph_, root, [&](NodeId id) {
      const Uses uses = graph_.uses(id);
      return is_jump(graph_[id].op) && !graph_.is_seam(id) &&
             (uses.fields || (uses.axes >> time_.value_or(0) & 1U) != 0);
    });
  }

  bool is_flux(const Marker& marker, NodeId equation) {
    if (marker.kind != Marker::Kind::derivative || marker.axis == time_) return false;
    if (transports_ && !graph_.uses(scope_.expand(graph_.partial(equation, marker.leaf))).fields) return true;
    const auto is_multiplier = [&](Slot slot) { return form_.is_multiplier[slot.unknown]; };
    return scope_.traits(marker.leaf).order == 2 || scope_.traits(marker.argument).switches ||
           std::ranges::any_of(slots_of(marker.argument), is_multiplier);
  }

  /// A bare u_xy may go to either flux. Across unknowns it is taken as a part of grad div, and otherwise
  /// shared, since these keep the energy of elasticity and of a conductivity tensor positive.
  void add_terms(const Marker& marker, NodeId coefficient, NodeId equation, std::vector<Term>& terms) {
    const Node inner = graph_[scope_.expand(marker.argument)];
    if (inner.op != Op::field || inner.derivative.order() != 1 || inner.derivative[marker.axis] == 1) {
      terms.push_back({coefficient, scope_.expand(marker.argument), marker.axis});
      return;
    }
    int first = 0;
    while (inner.derivative[first] == 0) ++first;
    const bool own = std::ranges::any_of(slots_of(equation), [&](Slot slot) {
      return slot == Slot{inner.index, MultiIndex().plus(first, 2)};
    });
    const auto rank =
        std::count(form_.is_multiplier.begin(), form_.is_multiplier.begin() + inner.index, false);
    const auto component = rank / (draft_.model.complex ? 2 : 1);
    const bool shared = own || (component != first && component != marker.axis);
    if (shared) coefficient = graph_.make(Op::multiply, graph_.constant(0.5), coefficient);
    for (const auto& [along, across] : {std::pair{first, marker.axis}, std::pair{marker.axis, first}})
      if (shared || along == component)
        terms.push_back({coefficient, graph_.field({inner.index, MultiIndex().plus(along)}), across});
  }

  NodeId without_constant_factors(NodeId id) const {
    for (;;) {
      const Op op = graph_[id].op;
      const NodeId a = graph_[id].operands[0], b = graph_[id].operands[1];
      if (op == Op::negate || ((op == Op::multiply || op == Op::divide) && graph_.is_constant(b)))
        id = a;
      else if (op == Op::multiply && graph_.is_constant(a))
        id = b;
      else
        return id;
    }
  }

  /// What to divide the equation by: a leading factor that cannot be differentiated, or one such as the 1/r
  /// of diff(r*u_r, r)/r, without which the form is symmetric and finite on the axis.
  NodeId divisor_of(const std::vector<Term>& terms) {
    const auto reads_gradient = [&](NodeId id) { return graph_[id].derivative.order() > 0; };
    for (const Term& term : terms) {
      if (!reads(graph_, term.argument, reads_gradient)) continue;
      const NodeId lead = term.coefficient;
      const Node bare = graph_[without_constant_factors(lead)];
      const bool quotient = bare.op == Op::divide && !graph_.is_constant(bare.operands[1]) &&
                            graph_[term.argument].op != Op::field;
      if (quotient || jumps(lead) || reads(graph_, lead, reads_gradient)) return lead;
      break;
    }
    return graph_.constant(1);
  }

  NodeId ratio(NodeId a, NodeId b) {
    if (a == b || a == graph_.make(Op::negate, b)) return graph_.constant(a == b ? 1 : -1);
    return graph_.make(Op::divide, a, b);
  }

  void add_product(NodeId& sum, NodeId a, NodeId b) {
    sum = graph_.make(Op::add, sum, graph_.make(Op::multiply, a, b));
  }

  // q delta(x - c) is the derivative of a step of height q(c).
  bool add_loads(const Marker& delta, NodeId factor, std::vector<NodeId>& flux) {
    if (graph_.uses(factor).fields || graph_.uses(factor).callbacks) return false;
    for (const Load& load : draft_.loads) {
      if (load.leaf != delta.leaf) continue;
      const NodeId x = graph_.coordinate(load.axis), position = graph_.constant(load.position);
      const NodeId step = graph_.make(Op::select, graph_.make(Op::less, x, position), graph_.constant(0),
                                      graph_.constant(load.strength));
      add_product(flux[load.axis], graph_.substitute(factor, {{x, position}}), step);
    }
    return true;
  }

  bool add_equation(NodeId equation) {
    std::unordered_map<NodeId, NodeId> zeros;
    std::vector<Marker> markers = scope_.markers_in(equation);
    for (const Marker& marker : markers) {
      if (marker.kind == Marker::Kind::derivative && scope_.traits(marker.argument).delta) return false;
      const bool is_impulse =
          marker.axis == time_ &&
          (marker.kind == Marker::Kind::delta ||
           (marker.kind == Marker::Kind::derivative && jumps_in_time(scope_.expand(marker.argument))));
      if (is_impulse) return false;
      if (is_flux(marker, equation) || marker.kind == Marker::Kind::delta)
        zeros[marker.leaf] = graph_.constant(0);
    }
    std::erase_if(markers, [&](const Marker& marker) { return !zeros.contains(marker.leaf); });
    const auto is_variable = [&](const Node& node) {
      return node.op == Op::parameter && zeros.contains(scope_.marker(node.index).leaf);
    };
    if (degrees(graph_, is_variable)[equation] > 1) return false;

    const auto factor_of = [&](const Marker& marker) {
      return scope_.expand(graph_.partial(equation, marker.leaf));
    };
    std::vector<Term> terms;
    for (const Marker& marker : markers)
      if (marker.kind == Marker::Kind::derivative) add_terms(marker, factor_of(marker), equation, terms);
    const NodeId divisor = divisor_of(terms);
    std::vector<NodeId> flux(dimension_, graph_.constant(0));
    NodeId source = ratio(scope_.expand(graph_.substitute(equation, zeros)), divisor);
    for (const Term& term : terms) {
      const NodeId factor = ratio(term.coefficient, divisor);
      if (jumps(factor)) return false;
      add_product(flux[term.axis], factor, term.argument);
      add_product(source, graph_.make(Op::negate, graph_.derivative(factor, term.axis)), term.argument);
    }
    for (const Marker& marker : markers)
      if (marker.kind == Marker::Kind::delta && !add_loads(marker, ratio(factor_of(marker), divisor), flux))
        return false;

    for (PointLoad& load : form_.loads)
      if (load.equation == std::ssize(form_.sources)) load.strength = ratio(load.strength, divisor);
    form_.fluxes.push_back(flux);
    form_.sources.push_back(source);
    return is_pointwise(source) && std::ranges::all_of(flux, [&](NodeId part) {
             return is_pointwise(part) && !has_moving_jump(part);
           });
  }

  Draft& draft_;
  bool transports_;
  Scope& scope_;
  Graph& graph_;
  int dimension_;
  std::optional<int> time_;
  FluxForm form_;
};

}  // namespace

void find_flux_form(Draft& draft) {
  if (draft.model.dimension() > (draft.model.time_axis ? 4 : 3) || draft.needs_least_squares ||
      prefers_least_squares(draft))
    return;
  try {
    Model& model = draft.model;
    // The second derivatives of added equations say nothing about an unknown that is only carried along.
    const auto is_carried = [&](const std::vector<int>& orders) {
      return model.time_axis && orders[*model.time_axis] == 1 && std::ranges::max(orders) == 1 &&
             std::ranges::count(orders, 1) > 1;
    };
    if (!model.auto_feature || std::ranges::none_of(model.orders, is_carried))
      model.flux_form = FluxFinder(draft, false).run();
    if (!model.flux_form && model.time_axis && model.dimension() > 1)
      model.flux_form = FluxFinder(draft, true).run();
  } catch (const InputError&) {  // A factor is a callback without a gradient.
  }
}

}  // namespace jetspan::detail
