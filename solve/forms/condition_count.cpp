#include "solve/forms/condition_count.h"

#include <fmt/format.h>

#include <algorithm>

#include "solve/solution/describe.h"

namespace jetspan::detail {
namespace {

/// The conditions that hold across the whole of a range's axis, at its ends or inside.
struct Count {
  int needed = 0, at_lo = 0, at_hi = 0, inside = 0;
  std::string list;

  Count(const Model& model, int axis) {
    for (const std::vector<int>& orders : model.orders) needed += orders[axis];
    const Box& bounds = model.domain.bounds();
    for (const Condition& condition : model.conditions) {
      const Locus& locus = condition.locus;
      if (locus.where != no_node) continue;
      if (locus.kind == Locus::Kind::boundary && locus.parts.empty() && axis != model.time_axis) {
        ++at_lo;
        ++at_hi;
      } else if (locus.fixed.size() == 1 && locus.fixed[0].axis == axis) {
        ++(locus.fixed[0].value == bounds.lo[axis]   ? at_lo
           : locus.fixed[0].value == bounds.hi[axis] ? at_hi
                                                     : inside);
      } else {
        continue;
      }
      list += (list.empty() ? "" : ", ") + quoted(condition.source);
    }
  }

  int given() const { return at_lo + at_hi + inside; }
};

/// The ranges that take conditions, time first.
std::vector<int> counted_axes(const Model& model) {
  std::vector<int> axes;
  for (int axis = model.domain.shape_dimension(); axis < model.dimension(); ++axis)
    if (std::count(model.periodic_axes.begin(), model.periodic_axes.end(), axis) == 0)
      axes.insert(axis == model.time_axis ? axes.begin() : axes.end(), axis);
  return axes;
}

}  // namespace

std::string missing_condition(const Model& model) {
  for (const int axis : counted_axes(model)) {
    const Count count(model, axis);
    if (count.given() >= count.needed) continue;
    const std::string& name = model.coordinates[axis];
    const bool time = axis == model.time_axis, at_lo = time ? count.at_hi == 0 : count.at_lo <= count.at_hi;
    const auto second = std::find_if(model.orders.begin(), model.orders.end(),
                                     [&](const auto& orders) { return orders[axis] > 1; });
    const std::string hint =
        time && second != model.orders.end() && count.given() > 0
            ? fmt::format("give the initial rate {}_{} as well as the value",
                          model.unknowns[second - model.orders.begin()], name)
        : model.map_of(axis).moves
            ? fmt::format("add one at the {} end", at_lo ? "lower" : "upper")
            : fmt::format("add one at {} = {:g}", name,
                          model.map_of(axis).position(
                              (at_lo ? model.domain.bounds().lo : model.domain.bounds().hi)[axis]));
    return fmt::format("The equations need {} condition{} along {} and have {}; {}", count.needed,
                       count.needed == 1 ? "" : "s", name, count.given(), hint);
  }
  return "A condition is missing on some part of the boundary, or a constant is at a resonance (an "
         "eigenvalue)";
}

bool has_one_condition_an_end(const Model& model, int axis) {
  const Count count(model, axis);
  return std::ranges::count(counted_axes(model), axis) > 0 && count.needed == 2 && count.at_lo == 1 &&
         count.at_hi == 1 && count.inside == 0;
}

std::string surplus_conditions(const Model& model) {
  const auto fitted =
      std::count_if(model.parameters.begin(), model.parameters.end(), [&](const Parameter& parameter) {
        return parameter.kind == Parameter::Kind::fitted && model.observations.empty();
      });
  for (const int axis : counted_axes(model))
    if (const Count count(model, axis); count.needed > 0 && count.given() > count.needed + fitted)
      return count.list;
  return {};
}

}  // namespace jetspan::detail
