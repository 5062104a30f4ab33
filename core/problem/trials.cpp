// A jump or a kink that a fitted constant moves has no fixed place for patches to end on. So each trial of
// the constants is a problem of its own, with their values written in. So it is with a delay, whose past has
// no tangents.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/problem/draft.h"

namespace jetspan::detail {
namespace {

/// A condition that gives one derivative of one unknown a number at one point, as a reading of it.
std::optional<Observations> as_reading(Model& model, const Condition& condition) {
  Graph& graph = model.graph;
  const std::vector<Slot> slots = graph.slots({&condition.residual, 1});
  const Uses uses = graph.uses(condition.residual);
  if (std::ssize(condition.locus.fixed) != model.dimension() || slots.size() != 1 || uses.parameters ||
      uses.normals)
    return std::nullopt;
  const NodeId slope = graph.partial(condition.residual, graph.field(slots[0]));
  if (graph.uses(slope).fields) return std::nullopt;
  std::vector<double> point(model.dimension());
  for (const auto& [axis, value] : condition.locus.fixed) point[axis] = value;
  const Leaves leaves{.coordinates = point, .field = [](Slot) { return 0.0; }};
  return Observations{.unknown = slots[0].unknown,
                      .points = {model.dimension(), point},
                      .values = {-graph.evaluate(condition.residual, leaves) / graph.evaluate(slope, leaves)},
                      .derivative = slots[0].derivative};
}

/// Takes a condition for each constant out of `plain`. Those on values come last, as the rest most need them.
std::vector<Observations> take_surplus(Model& model, Description& plain) {
  std::vector<Observations> readings;
  for (int order = max_derivative_order; order >= 0; --order)
    for (auto condition = model.conditions.rbegin(); condition != model.conditions.rend(); ++condition) {
      const auto is_twin = [&](const Condition& other) {
        return other.source.text == condition->source.text;
      };
      std::optional<Observations> reading = as_reading(model, *condition);
      if (readings.size() == plain.fitted.size() || !reading || reading->derivative.order() != order ||
          std::ranges::count_if(model.conditions, is_twin) > 1)
        continue;
      std::erase_if(plain.conditions, [&](const Text& text) { return text.value == condition->source.text; });
      readings.push_back(std::move(*reading));
    }
  return readings.size() == plain.fitted.size() ? readings : std::vector<Observations>();
}

}  // namespace

void plan_trials(Draft& draft, Purpose purpose) {
  Model& model = draft.model;
  std::vector<NodeId> roots;
  for (const Equation& equation : model.equations) roots.push_back(equation.residual);
  for (const Condition& condition : model.conditions) roots.push_back(condition.residual);
  const auto moves = [&](NodeId id) {
    const Uses& uses = model.graph.uses(id);
    return is_switch(model.graph[id].op) && uses.parameters && uses.axes != 0;
  };
  const auto is_blurred = [&](NodeId test) { return draft.graph().uses(test).parameters; };
  if (draft.description.fitted.empty()) return;
  if (std::ranges::none_of(model.graph.reachable(roots), moves) &&
      std::ranges::none_of(draft.curved_jumps, is_blurred) && !model.has_delay())
    return;
  if (!draft.description.fields.empty())
    fail(draft.description.fields[0].name,
         "a fitted field cannot be combined with a fitted constant and a jump or a kink that either moves; "
         "smooth that with tanh");

  Description plain = draft.description;
  Trials& trials = model.trials.emplace();
  trials.readings = std::exchange(plain.data, {}).empty() ? take_surplus(model, plain) : model.observations;
  trials.with_constants = [plain = std::move(plain), purpose](std::span<const double> values) {
    Description description = plain;
    for (std::size_t k = 0; k < plain.fitted.size(); ++k) {
      description.definitions.push_back(plain.fitted[k]);
      description.definitions.back().value.value = fmt::format("{}", values[k]);
    }
    description.fitted.clear();
    return compile(std::move(description), purpose).model;
  };
}

}  // namespace jetspan::detail
