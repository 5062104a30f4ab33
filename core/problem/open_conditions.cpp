// Readings can stand in for a boundary or initial value: it is then a field to fit.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/problem/draft.h"

namespace jetspan::detail {
namespace {

class Completer {
 public:
  explicit Completer(const Compiled& compiled)
      : compiled_(compiled),
        model_(compiled.model),
        bounds_(model_.domain.bounds()),
        result_(compiled.description) {}

  std::optional<Description> run() {
    for (int k = 0; k < std::ssize(result_.unknowns); ++k) {
      for (int axis = model_.domain.shape_dimension(); axis < model_.dimension(); ++axis)
        if (std::ranges::count(model_.periodic_axes, axis) == 0 && model_.map_of(axis).is_identity() &&
            (compiled_.scope.axes_of(k) >> axis & 1U) != 0)
          complete_range(k, axis);
      complete_shape(k);
    }
    return result_.fields.empty() ? std::nullopt : std::optional(std::move(result_));
  }

 private:
  /// The conditions that read an unknown and pass a test of their place.
  template <class Test>
  std::vector<const Condition*> conditions_of(int unknown, const Test& test) const {
    std::vector<const Condition*> found;
    for (const Condition& condition : model_.conditions)
      if (test(condition.locus) &&
          std::ranges::count(model_.graph.slots({&condition.residual, 1}), unknown, &Slot::unknown) > 0)
        found.push_back(&condition);
    return found;
  }

  /// A time needs all its conditions at the start, and any other range half of them at each end.
  void complete_range(int unknown, int axis) {
    const int order = model_.orders[unknown][axis];
    const bool is_time = axis == model_.time_axis;
    const auto at = [&](std::optional<double> end) {
      return conditions_of(unknown, [&](const Locus& locus) {
        return locus.kind == Locus::Kind::boundary ? !is_time && locus.parts.empty()
                                                   : locus.fixed.size() == 1 && locus.fixed[0].axis == axis &&
                                                         (!end || locus.fixed[0].value == *end);
      });
    };
    int missing = order;
    for (const Condition* condition : at(std::nullopt))
      missing -= condition->locus.kind == Locus::Kind::boundary ? 2 : 1;
    for (const double end : {bounds_.lo[axis], bounds_.hi[axis]}) {
      const int wanted =
          is_time ? (end == bounds_.lo[axis] ? order : 0) : (order + (end == bounds_.lo[axis] ? 1 : 0)) / 2;
      const std::vector<const Condition*> present = at(end);
      for (int n = 0, count = static_cast<int>(present.size()); count < wanted && missing > 0; ++n) {
        const auto gives_it = [&](const Condition* condition) {
          return model_.graph.slots({&condition->residual, 1}) ==
                 std::vector{Slot{unknown, MultiIndex().plus(axis, n)}};
        };
        if (std::ranges::any_of(present, gives_it)) continue;
        add(unknown, axis, n, fmt::format("at {} = {}", model_.coordinates[axis], end));
        ++count;
        --missing;
      }
    }
  }

  void complete_shape(int unknown) {
    if (model_.domain.shape_dimension() == 0 || model_.orders[unknown][0] != 2) return;
    const std::vector<const Condition*> present =
        conditions_of(unknown, [](const Locus& locus) { return locus.kind == Locus::Kind::boundary; });
    if (std::ranges::none_of(present, [](const Condition* condition) {
          return condition->locus.parts.empty() && condition->locus.where == no_node;
        }))
      add(unknown, -1, 0, "elsewhere");
  }

  double mean_reading(int unknown) const {
    for (const Observations& readings : model_.observations)
      if (readings.unknown == unknown)
        return std::reduce(readings.values.begin(), readings.values.end()) /
               static_cast<double>(readings.values.size());
    return 0;
  }

  /// The derivative of an order along the axis, as a function of the other coordinates.
  void add(int unknown, int axis, int order, const std::string& place) {
    const Text& stated = result_.unknowns[unknown];
    const auto text = [&](std::string value) {
      return Text{.value = std::move(value), .label = std::string(missing_label)};
    };
    FieldEntry field{.name = text(fmt::format("{}_given{}", stated.value, result_.fields.size() + 1)),
                     .start = text(fmt::format("{}", order == 0 ? mean_reading(unknown) : 0))};
    for (int other = 0; other < model_.dimension(); ++other)
      if (other != axis && (compiled_.scope.axes_of(unknown) >> other & 1U) != 0)
        field.coordinates.push_back(text(model_.coordinates[other]));
    const std::string left =
        order == 0 ? stated.value
                   : fmt::format("diff({}, {}, {})", stated.value, model_.coordinates[axis], order);
    result_.conditions.push_back(text(fmt::format("{} = {} {}", left, field.name.value, place)));
    result_.notes.push_back(fmt::format("a condition is missing, and is found from the data as \"{}\"",
                                        result_.conditions.back().value));
    result_.fields.push_back(std::move(field));
  }

  const Compiled& compiled_;
  const Model& model_;
  const Box& bounds_;
  Description result_;
};

}  // namespace

std::optional<Description> with_missing_conditions(const Compiled& compiled) {
  return compiled.model.complex ? std::nullopt : Completer(compiled).run();
}

}  // namespace jetspan::detail
