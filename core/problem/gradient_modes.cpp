// If div(L u) vanishes for every u, as with curl curl, every gradient solves (L - E M) u = 0 with E = 0.
// These forms have all other modes, and none of those.

#include <fmt/format.h>

#include "core/formula.h"
#include "core/problem/draft.h"
#include "core/sampling.h"

namespace jetspan::detail {
namespace {

/// A sum vanishes identically if it is below this share of its terms at so many random points.
constexpr double cancellation = 1e-10;
constexpr Index identity_points = 8, convexity_points = 400;

class GradientSkipper {
 public:
  explicit GradientSkipper(Draft& draft)
      : draft_(draft),
        scope_(draft.scope),
        algebra_(draft.scope.algebra()),
        graph_(draft.graph()),
        model_(draft.model),
        space_(draft.scope.space()),
        parts_(draft.model.complex ? 2 : 1),
        value_(graph_.parameter(0)),
        zero_(graph_.constant(0)) {}

  void run() {
    const int size = static_cast<int>(space_.size());
    if (size < 2 || model_.unknown_count() != parts_ * size ||
        std::ssize(draft_.equations) != parts_ * size || !divergence_vanishes())
      return;
    const std::string& name = model_.parameters[0].name;
    if (has_scalar_curl()) {
      solve_for_curl();
    } else if (has_smooth_modes()) {
      add_multiplier();
    } else {
      const std::string cause = fmt::format(
          "every gradient is a mode with {} = 0, and that null space can be skipped only for curl(curl(...)) "
          "in a plane, or on a convex domain of one material without 'periodic'. Choose a 'near' that is "
          "closer to the wanted values than to 0",
          name);
      if (model_.parameters[0].start == 0) fail(draft_.equations[0].origin(), cause);
      model_.notes.push_back(cause);
      return;
    }
    model_.notes.push_back(
        fmt::format("every gradient is a mode with {} = 0; this null space is skipped", name));
  }

 private:
  bool sum_vanishes(std::span<const NodeId> terms) {
    if (std::ranges::any_of(
            terms, [&](NodeId term) { return graph_.uses(term).callbacks || graph_.uses(term).parameters; }))
      return false;
    const Formula formula(graph_, terms);
    Random random(1);
    const Points points = sample_interior(model_.domain, identity_points, Sampling::random, random);
    std::vector<double> values, normal(model_.dimension());
    for (Index k = 0; k < points.size(); ++k) {
      for (double& part : normal) part = random.uniform(-1, 1);
      formula.run(
          {.coordinates = points[k], .normal = normal, .field = [&](Slot) { return random.uniform(-1, 1); }},
          values);
      double sum = 0, size = 0;
      for (int i = 0; i < std::ssize(terms); ++i) {
        sum += formula.output(values, i);
        size += std::abs(formula.output(values, i));
      }
      if (!(std::abs(sum) < cancellation * size)) return false;
    }
    return true;
  }

  bool are_equal(NodeId a, NodeId b) {
    return sum_vanishes(std::array{scope_.expand(a), graph_.make(Op::negate, scope_.expand(b))});
  }

  bool divergence_vanishes() {
    std::vector<NodeId> terms;
    for (const int axis : space_) {
      const NodeId part =
          scope_.expand(without_eigenvalue(draft_, draft_.equations[parts_ * terms.size()].node));
      if (scope_.traits(part).order != 2 || graph_.uses(part).callbacks) return false;
      terms.push_back(graph_.derivative(part, axis));
    }
    return sum_vanishes(terms);
  }

  // In a plane,  L u = rot(n curl u)  with  rot H = (H_y, -H_x).  Then  u = inverse(M) rot H,  where  curl u
  // = E H / n  is an equation for H alone. It holds with inner corners and several materials too, since H is
  // continuous where u is not.

  template <class Part>
  Value by_parts(const Part& part) {
    return {part(0), parts_ == 2 ? part(1) : zero_};
  }
  Value derivative(Value of, int k) {
    return {scope_.derivative(of.re, space_[k]), scope_.derivative(of.im, space_[k])};
  }
  Value unknown(int first) {
    return by_parts([&](int part) { return graph_.field({first + part}); });
  }
  Value curl(const std::array<Value, 2>& u) {
    return algebra_.binary(Op::subtract, derivative(u[1], 0), derivative(u[0], 1));
  }
  std::array<Value, 2> rot(const Value& h) {
    return {derivative(h, 1), algebra_.unary(Op::negate, derivative(h, 0))};
  }
  static NodeId part_of(const Value& value, int part) { return part == 0 ? value.re : value.im; }

  Value reluctivity() {
    const NodeId leaf = graph_.field({0, MultiIndex().plus(space_[1], 2)});
    return by_parts([&](int part) {
      return graph_.make(Op::negate, graph_.partial(scope_.expand(draft_.equations[part].node), leaf));
    });
  }
  Value mass(int i, int j) {
    return by_parts([&](int part) {
      return graph_.make(
          Op::negate,
          graph_.partial(graph_.partial(scope_.expand(draft_.equations[parts_ * i + part].node), value_),
                         graph_.field({parts_ * j})));
    });
  }

  /// The part of the curl that a condition with derivatives holds at zero.
  std::optional<int> curl_part(NodeId condition) {
    for (int part = 0; part < parts_; ++part)
      if (const NodeId factor =
              graph_.partial(condition, graph_.field({parts_ + part, MultiIndex().plus(space_[0])}));
          are_equal(condition,
                    graph_.make(Op::multiply, factor, part_of(curl({unknown(0), unknown(parts_)}), part))))
        return part;
    return std::nullopt;
  }

  bool has_scalar_curl() {
    if (model_.dimension() != 2 || draft_.description.axisymmetric || scope_.is_mapped() ||
        !model_.weak_feature.empty())
      return false;
    const std::array expected =
        rot(algebra_.binary(Op::multiply, reluctivity(), curl({unknown(0), unknown(parts_)})));
    for (int e = 0; e < 2 * parts_; ++e) {
      const NodeId node = draft_.equations[e].node, masses = graph_.partial(scope_.expand(node), value_);
      // With a jump of n outside the derivatives, it is not H that is continuous.
      const auto jumps_outside = [&](const Marker& marker) {
        return marker.kind == Marker::Kind::derivative &&
               scope_.traits(graph_.partial(node, marker.leaf)).switches;
      };
      if (!are_equal(without_eigenvalue(draft_, node), part_of(expected[e / parts_], e % parts_)) ||
          scope_.traits(masses).order > 0 || graph_.uses(masses).parameters ||
          std::ranges::any_of(scope_.markers_in(node), jumps_outside))
        return false;
    }
    return std::ranges::all_of(draft_.conditions, [&](const Residual& condition) {
      return condition.locus.kind == Locus::Kind::once ||
             (!graph_.uses(condition.node).parameters &&
              (scope_.traits(condition.node).order == 0 || curl_part(condition.node)));
    });
  }

  void solve_for_curl() {
    const auto times = [&](const Value& a, const Value& b) { return algebra_.binary(Op::multiply, a, b); };
    const auto cross = [&](const Value& a, const Value& b, const Value& c, const Value& d) {
      return algebra_.binary(Op::subtract, times(a, b), times(c, d));
    };
    const int first = model_.unknown_count();
    for (int part = 0; part < parts_; ++part) add_auxiliary(draft_, scope_.axes_of(0));
    const std::array flux = rot(unknown(first));
    const Value determinant = cross(mass(0, 0), mass(1, 1), mass(0, 1), mass(1, 0));
    const std::array u{
        algebra_.binary(Op::divide, cross(mass(1, 1), flux[0], mass(0, 1), flux[1]), determinant),
        algebra_.binary(Op::divide, cross(mass(0, 0), flux[1], mass(1, 0), flux[0]), determinant)};
    const Value eigenvalue = by_parts([&](int part) { return graph_.parameter(part); });
    const Value residual = algebra_.binary(
        Op::subtract, curl(u), algebra_.binary(Op::divide, times(eigenvalue, unknown(first)), reluctivity()));
    // A mode's error is taken over all unknowns together, so u is given units in which it outweighs H.
    const std::vector<double> point = inner_point(model_.domain);
    const auto at_point = [&](NodeId id) { return graph_.evaluate(id, {.coordinates = point}); };
    const Box& bounds = model_.domain.bounds();
    const NodeId unit =
        graph_.constant(std::hypot(bounds.width(0), bounds.width(1)) *
                        std::sqrt(std::hypot(at_point(determinant.re), at_point(determinant.im))));

    std::unordered_map<NodeId, NodeId> images;
    for (int k = 0; k < first; ++k) {
      const NodeId own = images[graph_.field({k})] = scope_.expand(part_of(u[k / parts_], k % parts_));
      draft_.equations[k].node =
          graph_.make(Op::subtract, graph_.field({k}), graph_.make(Op::multiply, unit, own));
      std::ranges::fill(model_.orders[k], 0);
    }
    for (int part = 0; part < parts_; ++part)
      draft_.equations.push_back(added_for(draft_.equations[0].origin(), part_of(residual, part)));
    for (Residual& condition : draft_.conditions) {
      if (condition.locus.kind == Locus::Kind::once) continue;
      const std::optional<int> part = curl_part(condition.node);
      condition.node = part ? graph_.field({first + *part}) : graph_.substitute(condition.node, images);
    }
    draft_.require_weak(draft_.equations[0].origin(), "curl(curl(...)) in an eigenproblem");
  }

  /// The other modes have div(M u) = 0. That becomes an equation, with a multiplier p whose gradient joins L
  /// u, and which is zero (Kikuchi, 1987).
  void add_multiplier() {
    const Residual first = draft_.equations[0];
    const int pressure = model_.unknown_count();
    for (int part = 0; part < parts_; ++part) add_auxiliary(draft_, scope_.axes_of(0));
    for (int part = 0; part < parts_; ++part) {
      NodeId divergence = zero_, normal_part = zero_;
      for (int i = 0; i < std::ssize(space_); ++i) {
        NodeId& equation = draft_.equations[parts_ * i + part].node;
        const NodeId mass = graph_.partial(scope_.expand(equation), value_);
        divergence = graph_.make(Op::add, divergence, scope_.derivative(mass, space_[i]));
        normal_part =
            graph_.make(Op::add, normal_part, graph_.make(Op::multiply, graph_.normal(space_[i]), mass));
        equation =
            graph_.make(Op::add, equation, scope_.derivative(graph_.field({pressure + part}), space_[i]));
      }
      draft_.equations.push_back(added_for(first.origin(), divergence));
      close_boundary(graph_.field({pressure + part}), normal_part);
    }
    draft_.needs_least_squares = true;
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
  Algebra& algebra_;
  Graph& graph_;
  Model& model_;
  const std::vector<int>& space_;
  int parts_;
  NodeId value_, zero_;
};

}  // namespace

void skip_gradients(Draft& draft) { GradientSkipper(draft).run(); }

}  // namespace jetspan::detail
