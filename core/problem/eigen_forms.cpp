// Eigenproblems that a further unknown brings into the form (L - E M) u = 0, with L regular.

#include <fmt/format.h>

#include "core/formula.h"
#include "core/problem/draft.h"
#include "core/sampling.h"

namespace jetspan::detail {
namespace {

/// A sum vanishes identically if it is below this share of its terms at so many random points.
constexpr double cancellation = 1e-10;
constexpr Index identity_points = 8, convexity_points = 400;

class Reformer {
 public:
  explicit Reformer(Draft& draft)
      : draft_(draft),
        scope_(draft.scope),
        graph_(draft.graph()),
        model_(draft.model),
        parts_(draft.model.complex ? 2 : 1),
        value_(graph_.parameter(0)),
        zero_(graph_.constant(0)) {}

  /// With v = E u, the term E^2 C u becomes E C v. Only a problem that also has the first power needs that.
  void linearise() {
    std::vector<Residual*> residuals;
    for (auto* list : {&draft_.equations, &draft_.conditions})
      for (Residual& residual : *list) residuals.push_back(&residual);
    std::map<Residual*, NodeId> squares;
    bool has_first_power = false;
    for (Residual* residual : residuals) {
      const NodeId slope = graph_.partial(scope_.expand(residual->node), value_),
                   twice = graph_.partial(slope, value_);
      if (graph_.uses(twice).parameters || scope_.traits(twice).order > 0) return;
      has_first_power = has_first_power || !graph_.is_zero(at_zero(slope));
      if (!graph_.is_zero(twice)) squares[residual] = graph_.make(Op::divide, twice, graph_.constant(2));
    }
    if (squares.empty() || !has_first_power) return;

    // The residuals are linear in the unknowns, so E times a term is that term of E u.
    const int count = model_.unknown_count();
    std::vector<Residual> links;
    std::unordered_map<NodeId, NodeId> to_second;
    for (int k = 0; k < count; ++k) {
      const int added = add_auxiliary(draft_, scope_.axes_of(k));
      to_second[graph_.field({k})] = times_value({added});
      links.push_back(added_for(squares.begin()->first->origin(),
                                graph_.make(Op::subtract, graph_.field({added}), times_value({k}))));
    }
    for (Residual* residual : residuals) {
      if (!squares.contains(residual)) continue;
      const NodeId first = at_zero(graph_.partial(scope_.expand(residual->node), value_));
      std::unordered_map<NodeId, NodeId> to_first;
      for (const Slot slot : graph_.slots({&first, 1})) to_first[graph_.field(slot)] = times_value(slot);
      residual->node = graph_.make(Op::add, at_zero(residual->node),
                                   graph_.make(Op::add, graph_.substitute(first, to_first),
                                               graph_.substitute(squares[residual], to_second)));
    }
    draft_.equations.insert(draft_.equations.end(), links.begin(), links.end());
    draft_.needs_least_squares = true;
  }

  /// If div(L u) vanishes for every u, as with curl curl, every gradient has the eigenvalue 0. All other
  /// modes have div(M u) = 0. That becomes an equation, with a multiplier p whose gradient joins L u, and
  /// which is zero (Kikuchi, 1987).
  void skip_gradients() {
    const std::vector<int>& space = scope_.space();
    const int size = static_cast<int>(space.size());
    if (size < 2 || model_.unknown_count() != parts_ * size ||
        std::ssize(draft_.equations) != parts_ * size || !divergence_vanishes())
      return;
    if (!has_smooth_modes()) {
      const std::string cause = fmt::format(
          "every gradient is a mode with {} = 0, and that null space can be skipped only on a convex domain "
          "of one "
          "material, without 'periodic'. Choose a 'near' that is closer to the wanted values than to 0 or, "
          "in a plane, "
          "solve for the scalar curl",
          model_.parameters[0].name);
      if (model_.parameters[0].start == 0) fail(draft_.equations[0].origin(), cause);
      model_.notes.push_back(cause);
      return;
    }
    const Residual first = draft_.equations[0];
    const int pressure = model_.unknown_count();
    for (int part = 0; part < parts_; ++part) add_auxiliary(draft_, scope_.axes_of(0));
    for (int part = 0; part < parts_; ++part) {
      NodeId divergence = zero_, normal_part = zero_;
      for (int i = 0; i < size; ++i) {
        NodeId& equation = draft_.equations[parts_ * i + part].node;
        const NodeId mass = graph_.partial(scope_.expand(equation), value_);
        divergence = graph_.make(Op::add, divergence, scope_.derivative(mass, space[i]));
        normal_part =
            graph_.make(Op::add, normal_part, graph_.make(Op::multiply, graph_.normal(space[i]), mass));
        equation =
            graph_.make(Op::add, equation, scope_.derivative(graph_.field({pressure + part}), space[i]));
      }
      draft_.equations.push_back(added_for(first.origin(), divergence));
      close_boundary(graph_.field({pressure + part}), normal_part);
    }
    draft_.needs_least_squares = true;
    model_.notes.push_back(fmt::format("every gradient is a mode with {} = 0; this null space is skipped",
                                       model_.parameters[0].name));
  }

 private:
  NodeId at_zero(NodeId root) {
    std::unordered_map<NodeId, NodeId> zeros{{value_, zero_}};
    if (parts_ == 2) zeros[graph_.parameter(1)] = zero_;
    return scope_.substitute(root, zeros);
  }

  /// One real part of the eigenvalue times a derivative.
  NodeId times_value(Slot slot) {
    const NodeId own = graph_.make(Op::multiply, value_, graph_.field(slot));
    if (parts_ == 1) return own;
    return graph_.make(
        slot.unknown % 2 == 0 ? Op::subtract : Op::add, own,
        graph_.make(Op::multiply, graph_.parameter(1), graph_.field({slot.unknown ^ 1, slot.derivative})));
  }

  bool divergence_vanishes() {
    std::vector<NodeId> terms;
    for (const int axis : scope_.space()) {
      const NodeId part = scope_.expand(at_zero(draft_.equations[parts_ * terms.size()].node));
      if (scope_.traits(part).order != 2 || graph_.uses(part).callbacks || graph_.uses(part).parameters)
        return false;
      terms.push_back(graph_.derivative(part, axis));
    }
    const Formula formula(graph_, terms);
    Random random(1);
    const Points points = sample_interior(model_.domain, identity_points, Sampling::random, random);
    std::vector<double> values;
    for (Index k = 0; k < points.size(); ++k) {
      formula.run({.coordinates = points[k], .field = [&](Slot) { return random.uniform(-1, 1); }}, values);
      double sum = 0, size = 0;
      for (int i = 0; i < std::ssize(terms); ++i) {
        sum += formula.output(values, i);
        size += std::abs(formula.output(values, i));
      }
      if (!(std::abs(sum) < cancellation * size)) return false;
    }
    return true;
  }

  /// At an inner corner or a material's rim such a mode has no square-integrable gradient, and continuous
  /// functions would converge to another.
  bool has_smooth_modes() {
    Random random(1);
    const Points points = sample_interior(model_.domain, convexity_points, Sampling::halton, random);
    bool is_plain = std::ranges::none_of(
        draft_.equations, [&](const Residual& equation) { return scope_.traits(equation.node).switches; });
    for (Index k = 0; k < points.size() && is_plain; ++k)
      for (int axis = 0; axis < model_.dimension(); ++axis)
        is_plain = is_plain && model_.domain.chords(points[k], axis).size() == 1;
    std::vector<double> middle(model_.dimension());
    for (Index j = 0; j < points.size() && is_plain; ++j)
      for (Index k = 0; k < j && is_plain; ++k) {
        std::ranges::transform(points[j], points[k], middle.begin(),
                               [](double a, double b) { return (a + b) / 2; });
        is_plain = model_.domain.contains(middle);
      }
    return is_plain && model_.periodic_axes.empty();
  }

  /// The multiplier vanishes where values are given, and the normal part of M u where only derivatives are.
  void close_boundary(NodeId pressure, NodeId normal_part) {
    for (std::size_t k = 0, count = draft_.conditions.size(); k < count; ++k) {
      const Residual condition = draft_.conditions[k];
      if (condition.is_added || condition.locus.kind == Locus::Kind::once) continue;
      draft_.conditions.push_back(added_for(condition.origin(),
                                            scope_.traits(condition.node).order == 0 ? pressure : normal_part,
                                            condition.locus));
    }
  }

  Draft& draft_;
  Scope& scope_;
  Graph& graph_;
  Model& model_;
  int parts_;
  NodeId value_, zero_;
};

}  // namespace

void reform_eigenproblem(Draft& draft) {
  if (!draft.model.eigen) return;
  Reformer reformer(draft);
  reformer.linearise();
  reformer.skip_gradients();
}

}  // namespace jetspan::detail
