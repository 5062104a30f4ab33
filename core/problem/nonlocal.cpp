// An integral or a value that is a function of other coordinates becomes an auxiliary unknown, with a local
// equation. With x on a range of width W, and n its outward direction:
//
//     V = h at one end       V_xx = 0,  W V_n + V = h there,  V_n = 0 at the other end
//     the integral of f      W^2 K_xx = f,  K_x = 0 below,  K = 0 above, where it is W^2 K_x
//
// Each is of second order with a flux condition, so weak patches can take it, and then conserve what it
// carries.

#include <fmt/format.h>

#include <algorithm>

#include "core/collocation.h"
#include "core/cut/extent_rule.h"
#include "core/problem/draft.h"
#include "core/switches.h"

namespace jetspan::detail {
namespace {

/// Q - k W^2 laplace(Q) = f has the mean of f, and 1/(10 k) of its variation. Twice over, that leaves 1e-12,
/// with a contrast that costs no digits.
constexpr double stirring = 1e5;

class Localiser {
 public:
  Localiser(Draft& draft, Origin origin)
      : draft_(draft),
        scope_(draft.scope),
        graph_(draft.graph()),
        model_(draft.model),
        bounds_(draft.model.domain.bounds()),
        origin_(std::move(origin)) {}

  /// `images` has the markers that are done. The equations of an eigenproblem can hold no mean.
  NodeId local(NodeId root, std::unordered_map<NodeId, NodeId>& images, bool keeps_numbers) {
    for (const Marker& marker : scope_.markers_in(scope_.expand(root))) {
      if (marker.kind == Marker::Kind::spread)
        fail(origin_, "standard_error is known only after the fit; use it in eval, a picture or an output");
      const bool is_mean = marker.kind == Marker::Kind::mean;
      if ((!is_mean && marker.kind != Marker::Kind::reduction) || images.contains(marker.leaf)) continue;
      const Reduction reduction = is_mean ? Reduction() : scope_.reduction(marker);
      if (reduction.kind == Reduction::Kind::integral && reduction.extent.rest == 0 && keeps_numbers &&
          (reduction.extent.fixed.empty() || model_.dimension() > 1))
        continue;
      const bool is_given = reduction.kind == Reduction::Kind::integral && reduction.extent.rest == 0 &&
                            graph_.uses(marker.argument).is_formula();
      if (!is_given) check(reduction);
      const NodeId image =
          is_given ? graph_.constant(integral_of_formula(model_, graph_, reduction.extent, marker.argument))
                   : image_of(marker, reduction, local(marker.argument, images, keeps_numbers));
      images[marker.leaf] =
          is_mean ? graph_.make(Op::divide, image, graph_.constant(volume(model_.domain))) : image;
    }
    return scope_.substitute(root, images);
  }

  NodeId spread(NodeId value, Locus::Fixed plane) {
    value = on_plane(value, plane);
    if ((scope_.dependence(value) >> plane.axis & 1U) == 0) return value;
    return is_range_end(model_, plane) ? spread_from_end(value, plane) : spread_from_inside(value, plane);
  }

  NodeId spread_from_end(NodeId value, Locus::Fixed plane) {
    const int unknown = add_level(value, plane.axis);
    for (Side& side : sides_of(draft_, unknown, only_axis(plane.axis))) {
      if (side.locus.fixed[0] == plane)
        side.flux =
            add(times(1 / bounds_.width(plane.axis), side.flux), less(graph_.field({unknown}), value));
      draft_.conditions.push_back(added_for(origin_, side.flux, std::move(side.locus)));
    }
    return graph_.field({unknown});
  }

 private:
  NodeId add(NodeId a, NodeId b) { return graph_.make(Op::add, a, b); }
  NodeId less(NodeId a, NodeId b) { return graph_.make(Op::subtract, a, b); }
  NodeId times(double a, NodeId b) { return graph_.make(Op::multiply, graph_.constant(a), b); }
  bool is_periodic(int axis) const { return std::ranges::count(model_.periodic_axes, axis) > 0; }
  void hold(NodeId residual, std::vector<Locus::Fixed> fixed) {
    draft_.conditions.push_back(
        added_for(origin_, residual, {.kind = Locus::Kind::slice, .fixed = std::move(fixed)}));
  }

  void check(const Reduction& reduction) const {
    const Extent& extent = reduction.extent;
    const auto refuse = [&](std::string_view what, std::string_view way) {
      fail(origin_, fmt::format("an equation or a condition cannot hold {}; {}", what, way));
    };
    if (reduction.kind == Reduction::Kind::maximum || reduction.kind == Reduction::Kind::minimum)
      refuse("a maximum or a minimum",
             "take the value where it lies, or a norm such as integral(u^8, x)^(1/8)");
    if (model_.time_axis && (extent.rest >> *model_.time_axis & 1U) == 0)
      refuse(
          "an integral over the time, or a value at a fixed time",
          "name the coordinates of space, as in integral(u, x). For the past use delay, or add an unknown m "
          "with m_t = u");
    if (extent.unplaced != 0) refuse("a value between the ends of a range that moves", "take it at an end");
    if (extent.surface != no_node || model_.domain.is_open() || model_.dimension() > 4)
      refuse("such a term on a surface inside the domain, in an open domain, or with five coordinates",
             "take an integral over a region");
    if (model_.eigen && model_.complex)
      refuse("an integral or a value in a complex eigenproblem",
             "add unknowns for it, as J' = u for an integral");
    draft_.require_auto(origin_.syntax->text.place(), "an integral or a value at a place in an equation");
  }

  NodeId image_of(const Marker& marker, const Reduction& reduction, NodeId argument) {
    const Extent& extent = reduction.extent;
    check_extent(draft_, extent, origin_);
    if (extent.test != no_node) argument = graph_.make(Op::select, extent.test, argument, graph_.constant(0));
    const Axes taken = axes_below(model_.dimension()) & ~extent.rest;
    const bool is_value = reduction.kind == Reduction::Kind::value,
               has_shape = first_axis(taken) < model_.domain.shape_dimension();
    if (is_value && extent.rest == 0 && model_.dimension() > 1 && !model_.eigen &&
        draft_.description.data.empty()) {
      const NodeId constant = scope_.probe(marker.leaf);
      std::vector<Locus::Fixed> point = extent.fixed;
      std::ranges::sort(point, {}, &Locus::Fixed::axis);
      hold(less(constant, argument), std::move(point));
      return constant;
    }
    if (!is_value && model_.time_axis && extent.rest == only_axis(*model_.time_axis) &&
        (extent.fixed.empty() ? has_shape || extent.on_boundary || axis_count(taken) > 1
                              : axis_count(taken) > 1 && !extent.on_boundary && extent.fixed.size() == 1 &&
                                    is_range_end(model_, extent.fixed[0])))
      return stirred(argument, extent, taken);
    if (has_shape || extent.on_boundary)
      fail(origin_,
           "on a shape or a boundary, an equation or a condition can hold an integral over all coordinates "
           "of space and, if it is steady and has no [eigen] or [[data]], a value at a point. In the place "
           "of a value, take the mean over a small region");
    Axes left = taken;
    for (const Locus::Fixed plane : extent.fixed) {
      argument = spread(argument, plane);
      left &= ~only_axis(plane.axis);
    }
    for (; left != 0; left &= left - 1) argument = integral(argument, first_axis(left));
    return argument;
  }

  NodeId on_plane(NodeId value, Locus::Fixed plane) {
    std::unordered_map<NodeId, NodeId> known;
    known[graph_.coordinate(plane.axis)] = graph_.constant(plane.value);
    const double outward = plane.value == bounds_.lo[plane.axis] ? -1 : 1;
    if (graph_.uses(value).normals && !is_range_end(model_, plane))
      fail(origin_, "this place is no boundary, so it has no normal; name the derivative, as in u_x");
    for (int axis = 0; axis < model_.dimension(); ++axis)
      known[graph_.normal(axis)] = graph_.constant(axis == plane.axis ? outward : 0);
    return graph_.substitute(value, known);
  }

  /// An unknown with V_xx = 0, and otherwise the coordinates of `value`.
  int add_level(NodeId value, int axis) {
    const int unknown = add_auxiliary(draft_, scope_.dependence(value) & ~only_axis(axis));
    draft_.equations.push_back(added_for(origin_, curvature(draft_, unknown, axis)));
    return unknown;
  }

  /// An unknown with W^2 K_xx = source.
  int add_potential(NodeId source, int axis) {
    const int unknown = add_auxiliary(draft_, scope_.dependence(source) | only_axis(axis));
    draft_.equations.push_back(added_for(origin_, less(curvature(draft_, unknown, axis), source)));
    hold(graph_.field({unknown}), {{axis, bounds_.hi[axis]}});
    return unknown;
  }

  /// The integral of `source` from the lower end on.
  NodeId running_integral(NodeId source, int axis) {
    const int unknown = add_potential(source, axis);
    const NodeId slope = graph_.field({unknown, MultiIndex().plus(axis)});
    hold(slope, {{axis, bounds_.lo[axis]}});
    return times(std::pow(bounds_.width(axis), 2), slope);
  }

  NodeId integral(NodeId integrand, int axis) {
    const double width = bounds_.width(axis);
    if ((scope_.dependence(integrand) >> axis & 1U) == 0) return times(width, integrand);
    if (!is_periodic(axis))
      return times(width, spread_from_end(times(1 / width, running_integral(integrand, axis)),
                                          {axis, bounds_.hi[axis]}));
    // Only with its mean taken off does the source have a periodic potential.
    const NodeId mean = graph_.field({add_level(integrand, axis)});
    add_potential(less(integrand, mean), axis);
    draft_.needs_least_squares = true;
    return times(width, mean);
  }

  bool switches_along(NodeId root, int axis) {
    return reads(graph_, root, [&](NodeId id) {
      return is_switch(graph_[id].op) && (scope_.dependence(id) >> axis & 1U) != 0;
    });
  }

  /// A continuous value is that at the upper end, less the integral of its slope from the plane on.
  NodeId spread_from_inside(NodeId value, Locus::Fixed plane) {
    const auto [axis, position] = plane;
    const auto has_load = [&](const Residual& equation) { return scope_.traits(equation.node).delta; };
    if (const Traits traits = scope_.traits(value);
        traits.order == 0 && !switches_along(value, axis) && !graph_.uses(value).callbacks &&
        !is_periodic(axis) && model_.weak_feature.empty() &&
        std::ranges::none_of(draft_.equations, has_load) && !model_.map_of(axis).is_infinite()) {
      const NodeId beyond =
          graph_.make(Op::select, graph_.make(Op::less, graph_.coordinate(axis), graph_.constant(position)),
                      graph_.constant(0), graph_.derivative(value, axis));
      return spread_from_end(less(value, running_integral(beyond, axis)), {axis, bounds_.hi[axis]});
    }
    const int unknown = add_level(value, axis);
    insulate(draft_, origin_, unknown, only_axis(axis));
    hold(less(graph_.field({unknown}), value), {plane});
    draft_.needs_least_squares = true;
    return graph_.field({unknown});
  }

  /// The part of a side that an integral is over, and the rest of it. Either may be missing.
  std::array<std::optional<Locus>, 2> divided(const Locus& side, const Extent& extent) const {
    if (side.kind == Locus::Kind::slice || extent.parts.empty()) {
      const bool is_in =
          extent.on_boundary ? extent.parts.empty() : !extent.fixed.empty() && side.fixed == extent.fixed;
      return {is_in ? std::optional(side) : std::nullopt, is_in ? std::nullopt : std::optional(side)};
    }
    Locus rest = side;
    std::erase_if(rest.parts, [&](const std::string& name) {
      return std::ranges::any_of(extent.parts, [&](const std::string& part) {
        return name == part || name.starts_with(part + ".") || part.starts_with(name + ".");
      });
    });
    return {Locus{.parts = extent.parts}, rest.parts.empty() ? std::nullopt : std::optional(rest)};
  }

  /// Over all of space, or over some of its boundary, as a function of the time.
  NodeId stirred(NodeId integrand, const Extent& extent, Axes space) {
    draft_.require_weak(origin_, "an integral over several coordinates in an equation");
    const NodeId zero = graph_.constant(0);
    const bool is_on_side = extent.on_boundary || !extent.fixed.empty();
    NodeId source = is_on_side ? zero : integrand, load = is_on_side ? integrand : zero;
    for (const Axes axes : {space | extent.rest, extent.rest}) {
      const int unknown = add_auxiliary(draft_, axes);
      NodeId residual = less(graph_.field({unknown}), source);
      for (Axes left = space; left != 0; left &= left - 1)
        residual = less(residual, times(stirring, curvature(draft_, unknown, first_axis(left))));
      draft_.equations.push_back(added_for(origin_, residual));
      for (const Side& side : sides_of(draft_, unknown, space)) {
        const auto [loaded, rest] = divided(side.locus, extent);
        const NodeId flux = times(stirring, side.flux);
        if (rest) draft_.conditions.push_back(added_for(origin_, flux, *rest));
        if (loaded)
          draft_.conditions.push_back(added_for(
              origin_, less(flux, loaded->fixed.empty() ? load : on_plane(load, loaded->fixed[0])), *loaded));
      }
      source = graph_.field({unknown});
      load = zero;
    }
    return times(volume(model_.domain) / bounds_.width(first_axis(extent.rest)), source);
  }

  Draft& draft_;
  Scope& scope_;
  Graph& graph_;
  Model& model_;
  const Box& bounds_;
  Origin origin_;
};

/// A condition without a place that has become a function of some coordinates holds for all their values.
void place_relation(Draft& draft, Residual& condition) {
  const Axes axes = draft.scope.dependence(condition.node);
  const Domain& domain = draft.model.domain;
  condition.locus.kind = Locus::Kind::slice;
  for (int axis = domain.shape_dimension(); axis < domain.dimension(); ++axis)
    if ((axes >> axis & 1U) == 0) condition.locus.fixed.push_back({axis, domain.bounds().lo[axis]});
  if (domain.shape_dimension() > 0 || condition.locus.fixed.empty())
    fail(condition.origin(), "this holds for all values of a coordinate; move it to 'equations'");
}

}  // namespace

void localise(Draft& draft) {
  Model& model = draft.model;
  std::unordered_map<NodeId, NodeId> images;
  // Each list grows meanwhile, by entries that are local.
  const auto localise_all = [&](std::vector<Residual>& residuals, std::size_t count, bool keeps_numbers) {
    for (std::size_t k = 0; k < count; ++k) {
      if (!draft.scope.traits(residuals[k].node).mean) continue;
      const bool is_once = residuals[k].locus.kind == Locus::Kind::once;
      if (is_once && model.eigen) continue;
      const NodeId node =
          Localiser(draft, residuals[k].origin()).local(residuals[k].node, images, keeps_numbers);
      residuals[k].node = node;
      if (is_once && draft.graph().uses(node).fields) place_relation(draft, residuals[k]);
    }
  };
  const std::size_t conditions = draft.conditions.size();
  localise_all(draft.equations, draft.equations.size(),
               !model.eigen && !model.time_axis && model.dimension() <= 4);
  localise_all(draft.conditions, conditions, !model.eigen);
  localise_all(draft.loaded_conditions, draft.loaded_conditions.size(), !model.eigen);
}

NodeId spread_from(Draft& draft, const Origin& origin, NodeId value, Locus::Fixed plane) {
  return Localiser(draft, origin).spread(value, plane);
}

}  // namespace jetspan::detail
