// Unknowns with  u_t + c u_x + P u = g  carry each jump of their initial values along, and the one between
// those and what flows in. No mesh gets more than a digit or two of that. So with d the distance ahead of
// such a *front*, which is at X(t),
//
//     u = w + [d > 0] (A + B d) exp(-d / l),    A' + P(X) A = 0,    B' + P(X) B + P_d(X) A = 0.
//
// The *amplitudes* A and B start as the jump and the kink, so w has neither. It has the equation of u, with a
// source for what P has beyond its first two terms about X. Any B and l would be exact.

#include <algorithm>
#include <utility>

#include "core/problem/roots.h"
#include "core/problem/start_series.h"
#include "core/switches.h"

namespace jetspan::detail {
namespace {

/// Each adds two unknowns for every one that is carried.
constexpr std::size_t most_fronts = 4;
/// A jump below this share of the values is the error of an integral.
constexpr double least_jump = 1e-9;
/// The two sides of a jump are read this share of the range away from it.
constexpr double side_share = 1e-13;
/// Steps need a flux. This diffusivity, times the speed and the range, changes w by less than rounding does.
constexpr double viscosity = 1e-14;
constexpr int size_points = 64;

class FrontRemover {
 public:
  explicit FrontRemover(Draft& draft)
      : draft_(draft),
        scope_(draft.scope),
        graph_(draft.graph()),
        bounds_(draft.model.domain.bounds()),
        time_(draft.model.time_axis.value_or(0)),
        axis_(1 - time_),
        width_(bounds_.width(axis_)),
        x_(graph_.coordinate(axis_)),
        zero_(graph_.constant(0)),
        series_(draft) {}

  void run() {
    if (!find_carried() || !has_plain_uses() || !find_fronts()) return;
    for (Front& front : fronts_) add_amplitudes(front);
    for (const Carried& own : carried_) {
      NodeId sum = zero_;
      for (const Front& front : fronts_) sum = add(sum, ahead(front, shape(front, own.unknown)));
      whole_[graph_.field({own.unknown})] =
          add(graph_.field({own.unknown}), draft_.fronts[own.unknown] = sum);
    }
    for (const Carried& own : carried_) restate(own);
    for (std::size_t e = 0; e < draft_.equations.size(); ++e) {
      const bool is_own = std::ranges::count(carried_, e, &Carried::equation) > 0;
      const NodeId node = draft_.equations[e].node;
      draft_.equations[e].node = with_fronts(node, !is_own);
    }
    for (std::size_t k = 0; k < draft_.conditions.size(); ++k)
      draft_.conditions[k].node =
          with_fronts(draft_.conditions[k].node, !is_stated_for_carried(k) && !draft_.conditions[k].is_added);
    scope_.forget_definitions();
    for (const Carried& own : carried_)
      scope_.redefine(draft_.description.unknowns[own.unknown].value,
                      scope_.algebra().real(whole_[graph_.field({own.unknown})]));
  }

 private:
  struct Carried {
    int unknown = 0;
    std::size_t equation = 0, start = 0, inflow = 0;  ///< The last two are conditions.
    double capacity = 1;
    std::map<int, NodeId> couplings;  ///< Its row of P, by unknown.
  };
  struct Amplitudes {
    double jump = 0, kink = 0;  ///< At the start.
    NodeId a = no_node, b = no_node;
  };
  struct Front {
    double origin = 0, length = 0;
    std::map<int, Amplitudes> amplitudes;  ///< By unknown.
    NodeId place = no_node, distance = no_node;
  };

  NodeId add(NodeId a, NodeId b) { return graph_.make(Op::add, a, b); }
  NodeId less(NodeId a, NodeId b) { return graph_.make(Op::subtract, a, b); }
  NodeId times(NodeId a, NodeId b) { return graph_.make(Op::multiply, a, b); }
  NodeId scaled(double a, NodeId b) { return times(graph_.constant(a), b); }
  NodeId moved(NodeId root, NodeId place) { return graph_.substitute(root, {{x_, place}}); }
  double sign() const { return speed_ > 0 ? 1 : -1; }
  double inlet() const { return (speed_ > 0 ? bounds_.lo : bounds_.hi)[axis_]; }
  double outlet() const { return (speed_ > 0 ? bounds_.hi : bounds_.lo)[axis_]; }
  bool is_carried(Slot slot) const {
    return std::ranges::count(carried_, slot.unknown, &Carried::unknown) > 0;
  }
  std::vector<Slot> slots_of(NodeId root) {
    root = scope_.expand(root);
    return graph_.slots({&root, 1});
  }
  bool reads_whole_unknown(NodeId root) {
    return std::ranges::any_of(slots_of(root),
                               [&](Slot slot) { return (scope_.axes_of(slot.unknown) >> axis_ & 1U) != 0; });
  }
  bool is_stated_for_carried(std::size_t condition) const {
    return std::ranges::any_of(
        carried_, [&](const Carried& own) { return own.start == condition || own.inflow == condition; });
  }

  /// All unknowns of first order along both axes must have one speed, and equations that are linear in them.
  bool find_carried() {
    for (int k = 0; k < draft_.model.unknown_count(); ++k)
      if (draft_.model.orders[k] == std::vector{1, 1}) carried_.push_back({k});
    for (Carried& own : carried_) {
      const Slot rate{own.unknown, MultiIndex().plus(time_)}, slope{own.unknown, MultiIndex().plus(axis_)};
      const auto equation = std::ranges::find_if(draft_.equations, [&](const Residual& other) {
        return std::ranges::count(slots_of(other.node), rate) > 0;
      });
      if (equation == draft_.equations.end()) return false;
      own.equation = equation - draft_.equations.begin();
      const NodeId residual = scope_.expand(equation->node),
                   capacity = graph_.partial(residual, graph_.field(rate));
      const NodeId speed = graph_.make(Op::divide, graph_.partial(residual, graph_.field(slope)), capacity);
      if (!graph_.is_constant(capacity) || !graph_.is_constant(speed) ||
          (speed_ != 0 && graph_[speed].value != speed_))
        return false;
      own.capacity = graph_[capacity].value;
      speed_ = graph_[speed].value;
      for (const Slot slot : slots_of(residual)) {
        if (!is_carried(slot) || slot == rate || slot == slope) continue;
        const NodeId coupling = own.couplings[slot.unknown] =
            scaled(1 / own.capacity, graph_.partial(residual, graph_.field(slot)));
        if (slot.derivative.order() > 0 || reads_whole_unknown(coupling) ||
            (scope_.traits(coupling).rest >> axis_ & 1U) != 0)
          return false;
      }
    }
    return speed_ != 0 && std::ranges::all_of(carried_, [&](Carried& own) { return find_conditions(own); });
  }

  bool find_conditions(Carried& own) {
    const auto find = [&](Locus::Fixed plane, std::size_t& found) {
      const auto is_it = [&](const Residual& condition) {
        const std::vector<Slot> slots = slots_of(condition.node);
        return condition.locus.fixed == std::vector{plane} && condition.locus.where == no_node &&
               std::ranges::count(slots, Slot{own.unknown}) > 0 &&
               std::ranges::count_if(slots, [&](Slot slot) { return is_carried(slot); }) == 1 &&
               graph_.is_constant(graph_.partial(condition.node, graph_.field({own.unknown})));
      };
      found = std::ranges::find_if(draft_.conditions, is_it) - draft_.conditions.begin();
      return found < draft_.conditions.size();
    };
    return find({time_, bounds_.lo[time_]}, own.start) && find({axis_, inlet()}, own.inflow);
  }

  /// Elsewhere only their values may be read, and nothing may bring a later jump in.
  bool has_plain_uses() {
    const auto reads_slope = [&](NodeId root) {
      return std::ranges::any_of(slots_of(root),
                                 [&](Slot slot) { return is_carried(slot) && slot.derivative.order() > 0; });
    };
    const auto is_plain = [&](const Residual& residual, bool is_own, bool is_inflow) {
      const auto is_plain_marker = [&](const Marker& marker) {
        if (marker.kind == Marker::Kind::derivative) return true;
        if (marker.kind != Marker::Kind::reduction || reads_slope(marker.argument)) return false;
        const auto& [kind, extent] = scope_.reduction(marker);
        return extent.rest == only_axis(time_) && !extent.is_surface() &&
               (extent.fixed.empty() ? kind == Reduction::Kind::integral : !is_inflow);
      };
      return (is_own || !reads_slope(residual.node)) &&
             !graph_.uses(scope_.expand(residual.node)).callbacks &&
             !(is_inflow && scope_.traits(residual.node).switches) &&
             std::ranges::all_of(scope_.all_markers_in(residual.node), is_plain_marker);
    };
    for (std::size_t e = 0; e < draft_.equations.size(); ++e)
      if (!is_plain(draft_.equations[e], std::ranges::count(carried_, e, &Carried::equation) > 0, false))
        return false;
    for (std::size_t k = 0; k < draft_.conditions.size(); ++k)
      if (!is_plain(draft_.conditions[k], false, std::ranges::count(carried_, k, &Carried::inflow) > 0) ||
          (!is_stated_for_carried(k) && std::ranges::any_of(slots_of(draft_.conditions[k].node),
                                                            [&](Slot slot) { return is_carried(slot); })))
        return false;
    return true;
  }

  NodeId start_of(const Carried& own) { return series_.value(graph_.field({own.unknown})); }

  /// What flows in, from a condition that is affine in it.
  NodeId inflow_of(const Carried& own) {
    const NodeId residual = draft_.conditions[own.inflow].node, leaf = graph_.field({own.unknown});
    return scaled(-1 / graph_[graph_.partial(residual, leaf)].value,
                  graph_.substitute(residual, {{leaf, zero_}}));
  }

  std::set<double> origins() {
    std::set<double> places{inlet()};
    RootFinder finder;
    for (const Carried& own : carried_)
      for (const NodeId start = start_of(own); const NodeId id : graph_.reachable({&start, 1})) {
        if (!is_switch(graph_[id].op) || graph_.is_seam(id)) continue;
        const auto [a, b, unused] = graph_[id].operands;
        for (const double root : finder.find(graph_, b == no_node ? a : less(a, b), bounds_, axis_)) {
          const auto is_near = [&](double place) {
            return std::abs(root - place) < 10 * side_share * width_;
          };
          if (std::ranges::none_of(places, is_near) && !is_near(outlet())) places.insert(root);
        }
      }
    return places;
  }

  bool find_fronts() {
    const double side = sign() * side_share * width_;
    std::unordered_map<NodeId, NodeId> inflows;
    for (const Carried& own : carried_)
      inflows[graph_.field({own.unknown})] =
          graph_.constant(series_.at(series_.value(inflow_of(own)), inlet()));
    series_.set_inflow(inlet() + side, speed_, inflows);
    for (const double origin : origins()) {
      Front front{origin, width_};
      bool is_rough = false;
      for (const Carried& own : carried_) {
        const NodeId leaf = graph_.field({own.unknown}), start = start_of(own),
                     slope = scaled(sign(), graph_.derivative(start, axis_));
        const bool flows_in = origin == inlet();
        const double behind = flows_in ? graph_[inflows[leaf]].value : series_.at(start, origin - side);
        double size = std::abs(behind);
        for (int i = 0; i <= size_points; ++i)
          size = std::fmax(
              size, std::abs(series_.at(
                        start, std::lerp(origin + side, outlet(), static_cast<double>(i) / size_points))));
        Amplitudes& found = front.amplitudes[own.unknown] = {series_.at(start, origin + side) - behind,
                                                             series_.at(slope, origin + side)};
        found.kink -= flows_in ? slope_of_inflow(own, inflows) : series_.at(slope, origin - side);
        if (!std::isfinite(found.jump)) return false;
        if (!std::isfinite(found.kink)) found.kink = 0;
        is_rough = is_rough || std::abs(found.jump) + std::abs(found.kink) * width_ > least_jump * size;
        // What is taken out must be no larger than the unknown, since w's error is measured by w.
        if (size > 0) front.length = std::min(front.length, size / std::abs(found.kink));
      }
      if (is_rough) fronts_.push_back(std::move(front));
    }
    return !fronts_.empty() && fronts_.size() <= most_fronts;
  }

  /// Along d, from the equation just behind the front.
  double slope_of_inflow(const Carried& own, std::unordered_map<NodeId, NodeId> images) {
    images[graph_.field({own.unknown, MultiIndex().plus(time_)})] =
        graph_.constant(series_.at(series_.rate(inflow_of(own)), inlet()));
    images[graph_.field({own.unknown, MultiIndex().plus(axis_)})] = zero_;
    const NodeId rest =
        series_.value(graph_.substitute(scope_.expand(draft_.equations[own.equation].node), images));
    return -series_.at(rest, inlet() + sign() * side_share * width_) / (own.capacity * std::abs(speed_));
  }

  /// The share of the range that lies ahead of a front.
  NodeId room(const Front& front) {
    return scaled(sign() / width_, less(graph_.constant(outlet()), front.place));
  }
  NodeId while_inside(const Front& front, NodeId value) {
    return graph_.make(Op::select, graph_.make(Op::less, zero_, room(front)), value, zero_);
  }
  NodeId ahead(const Front& front, NodeId value) {
    return graph_.make(Op::select, graph_.make(Op::less, zero_, front.distance), value, zero_);
  }
  NodeId envelope(const Front& front) {
    return graph_.make(Op::exp, scaled(-1 / front.length, front.distance));
  }
  NodeId shape(const Front& front, int unknown) {
    const Amplitudes& own = front.amplitudes.at(unknown);
    return times(add(own.a, times(own.b, front.distance)), envelope(front));
  }

  /// P u at a front, and its slope along d.
  std::array<NodeId, 2> terms_at(const Front& front, int unknown, NodeId coupling) {
    const Amplitudes& own = front.amplitudes.at(unknown);
    const NodeId value = moved(coupling, front.place),
                 slope = scaled(sign(), moved(graph_.derivative(coupling, axis_), front.place));
    return {times(value, own.a), add(times(value, own.b), times(slope, own.a))};
  }

  void add_amplitudes(Front& front) {
    front.place = add(graph_.constant(front.origin),
                      scaled(speed_, less(graph_.coordinate(time_), graph_.constant(bounds_.lo[time_]))));
    front.distance = scaled(sign(), less(x_, front.place));
    for (auto& [unknown, own] : front.amplitudes)
      for (NodeId* amplitude : {&own.a, &own.b})
        *amplitude = graph_.field({draft_.amplitudes.emplace_back(add_auxiliary(draft_, only_axis(time_)))});
    for (const Carried& own : carried_) {
      const Amplitudes& mine = front.amplitudes[own.unknown];
      const Origin origin = draft_.equations[own.equation].origin();
      for (const int power : {0, 1}) {
        const int unknown = graph_[power == 0 ? mine.a : mine.b].index;
        NodeId terms = zero_;
        for (const auto& [other, coupling] : own.couplings)
          terms = add(terms, terms_at(front, other, coupling)[power]);
        // P need have no value beyond the outlet, where the amplitudes no longer matter.
        const NodeId residual =
            add(graph_.field({unknown, MultiIndex().plus(time_)}), while_inside(front, terms));
        draft_.equations.push_back(added_for(
            origin, less(residual, scaled(1 / bounds_.width(time_), curvature(draft_, unknown, axis_)))));
        insulate(draft_, origin, unknown, only_axis(axis_));
        const double start = power == 0 ? mine.jump : mine.kink + mine.jump / front.length;
        draft_.conditions.push_back(added_for(origin, less(graph_.field({unknown}), graph_.constant(start)),
                                              draft_.conditions[own.start].locus));
      }
    }
  }

  /// Makes the equation and the initial value those of w.
  void restate(const Carried& own) {
    NodeId source = scaled(-viscosity * std::abs(speed_) / width_, curvature(draft_, own.unknown, axis_)),
           start = start_of(own);
    for (const Front& front : fronts_) {
      NodeId rest = zero_;
      for (const auto& [other, coupling] : own.couplings) {
        if ((scope_.dependence(coupling) >> axis_ & 1U) == 0) continue;
        const auto [value, slope] = terms_at(front, other, coupling);
        rest = add(rest, less(times(coupling, shape(front, other)),
                              times(add(value, times(slope, front.distance)), envelope(front))));
      }
      source = add(source, ahead(front, rest));
      const Amplitudes& mine = front.amplitudes.at(own.unknown);
      const NodeId part =
          front.origin == inlet() ? shape(front, own.unknown) : ahead(front, shape(front, own.unknown));
      start = less(
          start, graph_.substitute(part, {{graph_.coordinate(time_), graph_.constant(bounds_.lo[time_])},
                                          {mine.a, graph_.constant(mine.jump)},
                                          {mine.b, graph_.constant(mine.kink + mine.jump / front.length)}}));
    }
    Residual& equation = draft_.equations[own.equation];
    equation.node = add(equation.node, scaled(own.capacity, source));
    draft_.conditions[own.start].node = less(graph_.field({own.unknown}), start);
    draft_.conditions.push_back(added_for(equation.origin(),
                                          graph_.field({own.unknown, MultiIndex().plus(axis_)}),
                                          {.kind = Locus::Kind::slice, .fixed = {{axis_, outlet()}}}));
  }

  /// What a front adds to a linear integrand is integrated from there on, with that part stretched over the
  /// range.
  NodeId integrand_with_fronts(NodeId integrand) {
    NodeId sum = integrand;
    for (const Carried& own : carried_) {
      const NodeId factor = graph_.partial(integrand, graph_.field({own.unknown}));
      if (reads_whole_unknown(factor) || (scope_.traits(factor).rest >> axis_ & 1U) != 0)
        return graph_.substitute(integrand, whole_);
      for (const Front& front : fronts_) {
        const NodeId place =
            less(graph_.constant(outlet()), times(room(front), less(graph_.constant(outlet()), x_)));
        sum = add(sum, while_inside(front, times(room(front),
                                                 moved(times(factor, shape(front, own.unknown)), place))));
      }
    }
    return sum;
  }

  /// With u in the place of w inside integrals and values, and if `everywhere` also outside them.
  NodeId with_fronts(NodeId root, bool everywhere) {
    std::unordered_map<NodeId, NodeId> images = everywhere ? whole_ : std::unordered_map<NodeId, NodeId>();
    for (const Marker& marker : scope_.markers_in(scope_.expand(root))) {
      if (!reductions_.contains(marker.leaf)) {
        Reduction reduction = scope_.reduction(marker);
        NodeId argument = with_fronts(marker.argument, false);
        if (reduction.extent.test != no_node)
          argument = graph_.make(Op::select, std::exchange(reduction.extent.test, no_node), argument, zero_);
        argument = reduction.extent.fixed.empty() ? integrand_with_fronts(argument)
                                                  : graph_.substitute(argument, whole_);
        reductions_[marker.leaf] = scope_.reduce(std::move(reduction), argument);
      }
      images[marker.leaf] = reductions_[marker.leaf];
    }
    return scope_.substitute(root, images);
  }

  Draft& draft_;
  Scope& scope_;
  Graph& graph_;
  const Box& bounds_;
  int time_, axis_;
  double width_, speed_ = 0;
  NodeId x_, zero_;
  StartSeries series_;
  std::vector<Carried> carried_;
  std::vector<Front> fronts_;
  std::unordered_map<NodeId, NodeId> whole_, reductions_;  ///< u for each w, and each marker with that in it.
};

}  // namespace

// A problem without integrals or unknowns of fewer coordinates is a conservation law, whose jumps finite
// volumes find. The amplitudes' starts are numbers, so nothing can be fitted.
void take_out_fronts(Draft& draft) {
  const Model& model = draft.model;
  const auto is_nonlocal = [&](const Residual& residual) { return draft.scope.traits(residual.node).mean; };
  if (model.dimension() == 2 && model.time_axis && !model.complex && !draft.scope.is_mapped() &&
      model.parameters.empty() && model.periodic_axes.empty() && model.weak_feature.empty() &&
      draft.description.data.empty() &&
      (!draft.description.arguments.empty() || std::ranges::any_of(draft.equations, is_nonlocal) ||
       std::ranges::any_of(draft.conditions, is_nonlocal)))
    FrontRemover(draft).run();
}

}  // namespace jetspan::detail
