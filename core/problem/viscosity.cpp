#include "core/problem/viscosity.h"

#include <algorithm>
#include <cmath>

#include "core/parameters.h"
#include "core/sampling.h"

namespace jetspan::detail {
namespace {

/// A dry start is looked for at so many points.
constexpr Index start_samples = 256;
/// A film's share of the depth is this power of the viscosity, and so is the further viscosity within it.
/// That widens the foot of a front, at which the speed is a ratio of two errors, and costs no accuracy
/// elsewhere.
constexpr double film_power = 0.6;

NodeId hypotenuse(Graph& graph, NodeId a, NodeId b) {
  return graph.make(Op::sqrt,
                    graph.make(Op::add, graph.make(Op::multiply, a, a), graph.make(Op::multiply, b, b)));
}

/// A dry state is exactly zero, or a little below it. Roots then take the size of their base, kept off zero.
NodeId with_safe_roots(Graph& graph, NodeId root, std::vector<NodeId>& bases) {
  std::unordered_map<NodeId, NodeId> images;
  for (const NodeId id : graph.reachable({&root, 1})) {
    const Node node = graph[id];
    const auto [base, exponent, unused] = node.operands;
    const bool is_root = node.op == Op::sqrt || (node.op == Op::power && graph.is_constant(exponent) &&
                                                 graph[exponent].value != std::floor(graph[exponent].value));
    if (!is_root || !graph.uses(base).fields) continue;
    bases.push_back(base);
    images[id] = graph.make(node.op, hypotenuse(graph, graph.substitute(base, images), graph.constant(1e-50)),
                            exponent);
  }
  return graph.substitute(root, images);
}

/// What a node divides by, or `no_node`.
NodeId divisor_of(const Graph& graph, NodeId id) {
  const auto [a, b, unused] = graph[id].operands;
  if (graph[id].op == Op::divide) return b;
  return graph[id].op == Op::power && graph.is_constant(b) && graph[b].value < 0 ? a : no_node;
}

bool vanishes_with(Graph& graph, NodeId root, int unknown) {
  return root != no_node &&
         graph.is_zero(graph.substitute(root, {{graph.field({unknown}), graph.constant(0)}}));
}

/// The largest start of each unknown that is divided by, and yet starts at zero somewhere, as a depth does on
/// a dry bed. The others get zero.
std::vector<double> sizes_of_dry_unknowns(const Evolution& evolution) {
  const Model& instant = evolution.instant;
  Graph graph = instant.graph;
  std::vector<NodeId> roots;
  if (instant.flux_form)
    for (const std::vector<NodeId>& fluxes : instant.flux_form->fluxes)
      roots.insert(roots.end(), fluxes.begin(), fluxes.end());
  Random random(1);
  const Points points = sample_interior(instant.domain, start_samples, Sampling::halton, random);
  const std::vector<double> parameters = starts_of(instant);
  std::vector<double> sizes(instant.unknown_count());
  for (int k = 0; k < instant.unknown_count(); ++k) {
    const auto divides = [&](NodeId id) { return vanishes_with(graph, divisor_of(graph, id), k); };
    if (evolution.orders[k] == 0 || std::ranges::none_of(graph.reachable(roots), divides)) continue;
    std::vector<double> values;
    for (Index i = 0; i < points.size(); ++i)
      values.push_back(
          graph.evaluate(instant.guesses[k], {.coordinates = points[i], .parameters = parameters}));
    if (!values.empty() && std::ranges::min(values) == 0) sizes[k] = std::ranges::max(values);
  }
  return sizes;
}

/// A divisor that vanishes with such an unknown reads it as if a film were there.
NodeId with_films(Graph& graph, NodeId root, std::span<const double> films) {
  std::unordered_map<NodeId, NodeId> images;
  for (const NodeId id : graph.reachable({&root, 1})) {
    const NodeId divisor = divisor_of(graph, id);
    std::unordered_map<NodeId, NodeId> wetted;
    for (int k = 0; k < std::ssize(films); ++k)
      if (films[k] > 0 && vanishes_with(graph, divisor, k))
        wetted[graph.field({k})] = hypotenuse(graph, graph.field({k}), graph.constant(films[k]));
    if (wetted.empty()) continue;
    const Node node = graph[id];
    const NodeId safe = graph.substitute(divisor, wetted);
    images[id] = node.op == Op::power
                     ? graph.make(Op::power, safe, node.operands[1])
                     : graph.make(Op::divide, graph.substitute(node.operands[0], images), safe);
  }
  return graph.substitute(root, images);
}

/// 1 where an unknown is dry, and the square of its film's share of it elsewhere.
NodeId dryness(Graph& graph, std::span<const double> films) {
  NodeId sum = graph.constant(0);
  for (int k = 0; k < std::ssize(films); ++k) {
    if (films[k] == 0) continue;
    const NodeId film = graph.constant(films[k]),
                 share = graph.make(Op::divide, film, hypotenuse(graph, graph.field({k}), film));
    sum = graph.make(Op::add, sum, graph.make(Op::multiply, share, share));
  }
  return sum;
}

/// The factor, free of unknowns, by which a condition changes as a flux does, if there is one.
std::optional<NodeId> proportion(Model& model, NodeId residual, NodeId flux) {
  Graph& graph = model.graph;
  const auto change = [&](NodeId root, double state) {
    std::array<std::unordered_map<NodeId, NodeId>, 2> images;
    for (int k = 0; k < model.unknown_count(); ++k) {
      images[0][graph.field({k})] = graph.constant(std::pow(0.1123, 1 + 0.3 * k));
      images[1][graph.field({k})] = graph.constant(std::pow(state, 1 + 0.3 * k));
    }
    return graph.make(Op::subtract, graph.substitute(root, images[1]), graph.substitute(root, images[0]));
  };
  const auto ratio = [&](double state) {
    return graph.make(Op::divide, change(residual, state), change(flux, state));
  };
  const Box& bounds = model.domain.bounds();
  std::vector<double> point, normal;
  for (int axis = 0; axis < model.dimension(); ++axis) {
    point.push_back(std::lerp(bounds.lo[axis], bounds.hi[axis], 0.3719));
    normal.push_back(std::sqrt(0.2 + 0.1 * axis));
  }
  const std::vector<double> parameters = starts_of(model);
  const auto sample = [&](double state) { return graph.evaluate(ratio(state), {point, normal, parameters}); };
  const double first = sample(0.2917);
  for (const double state : {0.4637, 0.8311})
    if (!(std::abs(sample(state) - first) < 1e-9 * std::abs(first))) return std::nullopt;
  return ratio(0.2917);
}

/// Nonlinear conditions that give every flux through a wall then give them with their viscous parts. As
/// conditions on values they would have several roots, and let through what they are meant to hold back.
void keep_given_fluxes(const FluxForm& stated, Model& model, FluxForm& form) {
  Graph& graph = model.graph;
  const auto has_slopes = [&](NodeId root) {
    return std::ranges::any_of(graph.slots({&root, 1}),
                               [](Slot slot) { return slot.derivative.order() > 0; });
  };
  std::vector<NodeId> conditions = form.conditions;
  std::vector<bool> is_given(form.fluxes.size());
  const std::vector<int> powers = degrees(graph, [](const Node& node) { return node.op == Op::field; });
  for (std::size_t k = 0; k < conditions.size(); ++k) {
    const std::vector<Locus::Fixed>& fixed = model.conditions[k].locus.fixed;
    if (powers[conditions[k]] < 2 || has_slopes(conditions[k]) || fixed.size() > 1) continue;
    const auto through = [&](const std::vector<NodeId>& flux) {
      if (!fixed.empty()) return flux[fixed[0].axis];
      if (model.dimension() == 2) return flux[model.time_axis == 0 ? 1 : 0];
      NodeId sum = graph.constant(0);
      for (int axis = 0; axis < model.dimension(); ++axis)
        sum = graph.make(Op::add, sum, graph.make(Op::multiply, graph.normal(axis), flux[axis]));
      return sum;
    };
    for (std::size_t e = 0; e < is_given.size(); ++e) {
      const NodeId flux = through(stated.fluxes[e]);
      const std::optional<NodeId> factor =
          has_slopes(flux) ? std::nullopt : proportion(model, conditions[k], flux);
      if (!factor) continue;
      const NodeId viscous = graph.make(Op::subtract, through(form.fluxes[e]), flux);
      conditions[k] = graph.make(Op::add, conditions[k], graph.make(Op::multiply, *factor, viscous));
      is_given[e] = true;
      break;
    }
  }
  if (std::ranges::count(is_given, false) == 0) form.conditions = conditions;
}

}  // namespace

bool is_inviscid(const Model& model, int unknown) {
  if (!model.flux_form || model.flux_form->is_multiplier[unknown]) return false;
  for (int axis = 0; axis < model.dimension(); ++axis)
    if (axis != model.time_axis && model.orders[unknown][axis] > 1) return false;
  return model.time_axis || model.flux_form->shift;
}

bool has_inviscid_unknown(const Model& model) {
  for (int k = 0; k < model.unknown_count(); ++k)
    if (is_inviscid(model, k)) return true;
  return false;
}

std::optional<Viscous> with_viscosity(const Model& model, double strength) {
  Viscous result{model};
  const std::optional<Evolution> evolution = evolution_of(model);
  if (!result.model.flux_form || !model.time_axis || !evolution) return std::nullopt;
  Graph& graph = result.model.graph;
  FluxForm& form = *result.model.flux_form;
  const int time = *model.time_axis;
  const Box& bounds = model.domain.bounds();
  const double thinness = std::pow(strength, film_power);
  result.films = sizes_of_dry_unknowns(*evolution);
  for (double& film : result.films) film *= thinness;
  const NodeId local =
      graph.make(Op::add, graph.constant(strength),
                 graph.make(Op::multiply, graph.constant(thinness), dryness(graph, result.films)));
  const auto made_safe = [&](NodeId root) {
    return with_safe_roots(graph, with_films(graph, root, result.films), result.bases);
  };
  bool changed = false;
  for (std::size_t e = 0; e < form.sources.size(); ++e) {
    form.sources[e] = made_safe(form.sources[e]);
    for (int axis = 0; axis < model.dimension(); ++axis) {
      if (axis == time) continue;
      NodeId& flux = form.fluxes[e][axis];
      const NodeId stated = flux, safe = flux = made_safe(flux);
      const NodeId least = graph.make(
          Op::multiply, local, graph.constant(bounds.width(axis) * bounds.width(axis) / bounds.width(time)));
      for (int k = 0; k < model.unknown_count(); ++k) {
        const NodeId capacity = graph.partial(form.sources[e], graph.field({k, MultiIndex().plus(time)}));
        if (form.is_multiplier[k] || model.orders[k][time] != 1 || graph.is_zero(capacity)) continue;
        const NodeId slope = graph.field({k, MultiIndex().plus(axis)});
        const auto diffusivity_of = [&](NodeId of) {
          // On the axis of a cylinder or a ball, the capacity vanishes with the flux.
          const NodeId divisor = graph.make(Op::add, capacity, graph.constant(1e-100));
          return graph.make(Op::negate, graph.make(Op::divide, graph.partial(of, slope), divisor));
        };
        const NodeId diffusivity = diffusivity_of(safe);
        if (graph.is_zero(diffusivity) ? model.orders[k][axis] > 1 : !graph.uses(diffusivity).fields)
          continue;
        result.diffusivities.push_back(diffusivity_of(stated));
        const NodeId more = graph.make(Op::subtract, hypotenuse(graph, diffusivity, least), diffusivity);
        flux = graph.make(Op::subtract, flux,
                          graph.make(Op::multiply, graph.make(Op::multiply, capacity, more), slope));
        changed = true;
      }
    }
  }
  if (changed && model.flux_form) keep_given_fluxes(*model.flux_form, result.model, form);
  return changed ? std::optional(std::move(result)) : std::nullopt;
}

void smooth_starts(Evolution& evolution, double width) {
  Model& instant = evolution.instant;
  Graph& graph = instant.graph;
  const std::vector<double> parameters = starts_of(instant);
  for (NodeId& start : instant.guesses) {
    const NodeId sharp = start;
    for (const Break& plane : instant.breaks) {
      if (sharp == no_node) break;
      const auto beside = [&](double side) {
        const std::array place{plane.position + side * 100 * instant.rounding(0)};
        return graph.evaluate(sharp, {.coordinates = place, .parameters = parameters});
      };
      const double jump = beside(1) - beside(-1);
      if (!(std::abs(jump) > 1e-6 * std::max(std::abs(beside(1)), std::abs(beside(-1))))) continue;
      const NodeId distance = graph.make(Op::subtract, graph.coordinate(0), graph.constant(plane.position)),
                   ramp = graph.make(Op::tanh, graph.make(Op::divide, distance, graph.constant(width))),
                   change = graph.make(Op::subtract, ramp, graph.make(Op::sign, distance));
      start = graph.make(Op::add, start, graph.make(Op::multiply, graph.constant(jump / 2), change));
    }
  }
}

}  // namespace jetspan::detail
