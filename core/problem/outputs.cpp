// Outputs, what the tolerance is for, and integrals on the boundary.

#include <fmt/format.h>

#include <algorithm>

#include "core/problem/draft.h"

namespace jetspan::detail {

void check_extent(const Draft& draft, const Extent& extent, const Origin& origin) {
  const Model& model = draft.model;
  const std::vector<std::string> known = model.domain.part_names();
  for (const std::string& part : extent.parts)
    if (std::ranges::count(known, part) == 0)
      fail(origin, fmt::format("'{}' is no part of the domain's boundary{}", part,
                               suggestion_or_list(part, known, "the parts are")));
  std::vector<double> point = model.domain.bounds().lo;
  for (const auto [axis, value] : extent.fixed) {
    const Box& bounds = model.domain.bounds();
    if ((extent.unplaced >> axis & 1U) != 0) continue;
    if (!model.domain.is_open() &&
        (value < bounds.lo[axis] - model.rounding(axis) || value > bounds.hi[axis] + model.rounding(axis)))
      fail(origin, fmt::format("{0} = {1} is outside the domain, where {0} runs from {2} to {3}",
                               model.coordinates[axis], value, bounds.lo[axis], bounds.hi[axis]));
    point[axis] = value;
  }
  if (std::ssize(extent.fixed) == model.dimension() && !model.domain.contains(point))
    fail(origin, fmt::format("{} is outside the domain", point_text(model, point)));
}

namespace {

/// Nothing unless it is an integral over some of the boundary of a steady problem, of values and slopes.
std::optional<Meter> meter_of(Draft& draft, const Marker& marker) {
  const auto& [kind, extent] = draft.scope.reduction(marker);
  const Box& bounds = draft.model.domain.bounds();
  const Traits traits = draft.scope.traits(marker.argument);
  const Uses test = extent.test == no_node ? Uses() : draft.graph().uses(extent.test);
  if (kind != Reduction::Kind::integral || extent.rest != 0 || draft.model.time_axis || traits.mean ||
      traits.jump || traits.order > 1 || test.fields || test.parameters)
    return std::nullopt;
  if (extent.on_boundary && extent.fixed.empty())
    return Meter{marker.argument, {.parts = extent.parts, .where = extent.test}};
  if (extent.is_surface() || extent.fixed.size() != 1) return std::nullopt;
  const auto [axis, value] = extent.fixed[0];
  if ((value != bounds.lo[axis] && value != bounds.hi[axis]) ||
      std::ranges::count(draft.model.periodic_axes, axis) > 0)
    return std::nullopt;
  return Meter{marker.argument, {.kind = Locus::Kind::slice, .fixed = extent.fixed, .where = extent.test}};
}

bool add_meter(Draft& draft, const Marker& marker) {
  if (std::ranges::count(draft.meters, marker.leaf) > 0) return true;
  const std::optional<Meter> meter = meter_of(draft, marker);
  if (!meter) return false;
  draft.extras.meters.push_back(*meter);
  draft.meters.push_back(marker.leaf);
  return true;
}

void waive_others(Draft& draft, const Setting& setting, std::vector<Output>& outputs) {
  Model& model = draft.model;
  std::vector<std::string> known;
  for (const Text& name : draft.description.unknowns) known.push_back(name.value);
  for (const Entry& entry : draft.description.outputs) known.push_back(entry.name.value);
  if (setting.values.empty()) fail(setting.name, "tolerance_for needs an unknown or an output");
  model.is_waived.assign(model.unknowns.size(), true);
  for (Output& output : outputs) output.is_waived = true;
  for (const Text& name : setting.values) {
    const auto place = std::ranges::find(known, name.value) - known.begin();
    if (place == std::ssize(known))
      fail(name, fmt::format("'{}' is no unknown or output{}", name.value,
                             suggestion_or_list(name.value, known, "they are")));
    for (int k = 0; k < model.unknown_count() - model.auxiliary_count; ++k)
      if ((model.complex ? k / 2 : k) == place) model.is_waived[k] = false;
    for (Output& output : outputs)
      if (output.name.substr(0, output.name.find_first_of("[.")) == name.value) output.is_waived = false;
  }
}

}  // namespace

void add_condition_integrals(Draft& draft) {
  std::vector<Residual> all = draft.conditions;
  all.insert(all.end(), draft.equations.begin(), draft.equations.end());
  for (const Residual& condition : all)
    for (const Marker& marker : draft.scope.markers_in(draft.scope.expand(condition.node))) {
      const Node integrand = marker.argument == no_node ? Node() : draft.graph()[marker.argument];
      if (marker.kind == Marker::Kind::mean && integrand.op == Op::select &&
          draft.graph().uses(integrand.operands[0]).is_formula() && !draft.model.time_axis)
        draft.extras.divisions.push_back(integrand.operands[0]);
      if (marker.kind != Marker::Kind::reduction) continue;
      const Origin origin = draft.scope.origin(marker.leaf).value_or(condition.origin());
      const auto& [kind, extent] = draft.scope.reduction(marker);
      check_extent(draft, extent, origin);
      if (draft.scope.traits(marker.argument).mean)
        fail(origin, "in an equation or a condition, one integral or mean cannot stand inside another");
      if (kind == Reduction::Kind::integral && extent.rest == 0 &&
          draft.graph().uses(marker.argument).is_formula())
        continue;
      if (draft.model.eigen || !add_meter(draft, marker))
        fail(origin,
             "an integral that is one number can stand here if it is over the domain, over a region, or over "
             "some of the boundary of a steady problem without [eigen]");
      draft.require_weak(origin, "an integral over the boundary in an equation or a condition");
    }
}

std::vector<Output> add_outputs(Draft& draft) {
  std::vector<Output> outputs;
  for (const Entry& entry : draft.description.outputs) {
    const SyntaxPtr syntax = parse_expression(entry.name);
    for (const auto& [value, index] : components(draft.scope.lower(syntax).back()))
      for (const bool imaginary : {false, true}) {
        const bool is_real = draft.scope.algebra().is_real(value);
        if (imaginary && is_real) continue;
        const Traits traits = draft.scope.traits(imaginary ? value.im : value.re);
        const Uses uses = draft.graph().uses(traits.expansion);
        if (uses.fields || uses.normals || traits.delta || traits.jump)
          fail(entry.value, 0,
               "an output is made of integrals, means, extremes and values, as in maximum(u) or value(u at x "
               "= 0); a field goes under [define]");
        for (const Marker& marker : draft.scope.all_markers_in(traits.expansion))
          if (marker.kind == Marker::Kind::reduction) {
            check_extent(draft, draft.scope.reduction(marker).extent,
                         draft.scope.origin(marker.leaf).value_or(Origin{syntax}));
            if (!draft.model.eigen && draft.graph().uses(marker.argument).fields) add_meter(draft, marker);
          }
        outputs.push_back({entry.name.value + index +
                               (is_real     ? ""
                                : imaginary ? ".im"
                                            : ".re"),
                           traits.expansion});
      }
  }
  for (const Setting& setting : draft.description.settings)
    if (setting.name.value == "tolerance_for") waive_others(draft, setting, outputs);
  return outputs;
}

}  // namespace jetspan::detail
