// The histories of delays, the initial values that they give, and the kinks that delays pass on.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/earlier_value.h"
#include "core/language/limits.h"
#include "core/problem/draft.h"

namespace jetspan::detail {
namespace {

/// Each passage through a delay makes a kink one derivative smoother, unless a rate is delayed. After so
/// many, no slab notices it.
constexpr int rough_passages = 8;
/// No slab is longer than the least delay, and the span may hold so many.
constexpr double most_delays = 1e5;

/// Calls `visit(residual, value)` for each earlier value that a residual reads.
template <class Visit>
void visit_delays(Draft& draft, const Visit& visit) {
  for (const auto* residuals : {&draft.equations, &draft.conditions})
    for (const Residual& residual : *residuals) {
      const NodeId root = draft.scope.expand(residual.node);
      if (!draft.graph().uses(root).callbacks) continue;
      for (const NodeId id : draft.graph().reachable({&root, 1}))
        if (const EarlierValue* value = EarlierValue::of(draft.graph(), id)) visit(residual, *value);
    }
}

bool is_given_at_start(Draft& draft, Slot slot, Locus::Fixed start) {
  return std::ranges::any_of(draft.conditions, [&](const Residual& condition) {
    return condition.locus.fixed == std::vector{start} &&
           std::ranges::count(draft.graph().slots({&condition.node, 1}), slot) > 0;
  });
}

}  // namespace

void add_histories(Draft& draft, std::span<const Statement> statements) {
  Scope& scope = draft.scope;
  for (const Statement& statement : statements) {
    if (statement.kind != Statement::Kind::before) continue;
    const Statement::Name& name = statement.names[0];
    const Origin place{statement.syntax, name.offset};
    const auto range = std::ranges::find_if(draft.description.ranges,
                                            [](const RangeEntry& own) { return own.name.value == "t"; });
    if (name.name != "t" || range == draft.description.ranges.end())
      fail(place, "a history holds before the start of the time, as in \"u = 1 before t = 0\"");
    const std::vector<Value> values = scope.lower(statement.syntax);
    const double start = scope.number(range->from);
    if (scope.number(values[name.value], place) != start)
      fail(place, fmt::format("a history ends where the time starts, which is at t = {}", start));
    for (const NodeId residual : real_residuals(scope, statement, values)) {
      const auto solved = solved_for(scope, residual);
      const Uses uses = solved ? draft.graph().uses(solved->second) : Uses();
      if (!solved || solved->first.derivative.order() > 0 || uses.normals || uses.callbacks ||
          scope.traits(residual).mean || scope.traits(residual).delta)
        fail({statement.syntax}, "a history gives the value of one unknown as a formula of the coordinates");
      const int unknown = solved->first.unknown;
      if (scope.history_of(unknown))
        fail({statement.syntax}, fmt::format("{} has a history already", draft.model.unknowns[unknown]));
      scope.set_history(unknown, solved->second, start);
    }
    draft.remarks[statement.syntax->text.value] =
        "is the history, and gives the initial values that no condition does";
  }
}

void add_delays(Draft& draft, std::span<const Statement> statements) {
  Model& model = draft.model;
  Graph& graph = draft.graph();
  const int time = model.time_axis.value_or(0);
  const Box& bounds = model.domain.bounds();
  visit_delays(draft, [&](const Residual& residual, const EarlierValue& value) {
    const std::string& name = draft.description.unknowns[value.slot.unknown / (model.complex ? 2 : 1)].value;
    if (!draft.scope.history_of(value.slot.unknown))
      fail(residual.origin(),
           fmt::format("a delay of {0} needs its history; add a condition such as \"{0} = 0 before "
                       "t = {1}\"",
                       name, bounds.lo[time]));
    if (bounds.width(time) > most_delays * value.lag)
      fail(residual.origin(),
           fmt::format("the time spans more than {:g} of this delay, which is the limit; so short a "
                       "delay is nearly {} - lag*{}_t",
                       most_delays, name, name));
    if (model.eigen || !draft.description.fields.empty() || !model.weak_feature.empty())
      fail(residual.origin(),
           "a delay cannot be combined with [eigen], a field under [fit], regions, conditions inside the "
           "domain, or integrals over several coordinates");
    draft.require_auto(residual.source().place, "a delay");
    draft.needs_least_squares = true;
    model.least_delay = std::min(model.least_delay, value.lag);
  });

  const auto written = std::ranges::find(statements, Statement::Kind::before, &Statement::kind);
  const Locus::Fixed start{time, bounds.lo[time]};
  for (int k = 0; k < model.unknown_count(); ++k) {
    std::optional<NodeId> history = draft.scope.history_of(k);
    for (int order = 0; history && order < model.orders[k][time]; ++order) {
      const Slot slot{k, MultiIndex().plus(time, order)};
      if (!is_given_at_start(draft, slot, start))
        draft.conditions.push_back(added_for({written->syntax},
                                             graph.make(Op::subtract, graph.field(slot), *history),
                                             {.kind = Locus::Kind::slice, .fixed = {start}}));
      history = graph.derivative(*history, time);
    }
  }
}

std::vector<double> echoes(Draft& draft, const std::set<double>& kinks) {
  const Model& model = draft.model;
  const int time = model.time_axis.value_or(0);
  std::set<double> lags;
  bool smooths = true;
  visit_delays(draft, [&](const Residual&, const EarlierValue& value) {
    lags.insert(value.lag);
    smooths = smooths && value.slot.derivative[time] < model.orders[value.slot.unknown][time];
  });
  std::set<double> all = kinks;
  all.insert(model.domain.bounds().lo[time]);
  std::vector<double> found, last(all.begin(), all.end());
  for (int passage = 0; !last.empty() && (passage < rough_passages || !smooths); ++passage)
    for (const double kink : std::exchange(last, {}))
      for (const double lag : lags) {
        const double echo = kink + lag, rounding = 100 * model.rounding(time);
        const auto near = all.lower_bound(echo - rounding);
        if (echo > model.domain.bounds().hi[time] - rounding ||
            (near != all.end() && *near < echo + rounding) || std::ssize(found) >= max_breaks)
          continue;
        all.insert(echo);
        last.push_back(echo);
        found.push_back(echo);
      }
  return found;
}

}  // namespace jetspan::detail
