#include "solve/auto/growth.h"

#include <algorithm>

namespace jetspan::detail::automatic {
namespace {

/// Of the partial derivatives `b` over those of `a`.
double mean_ratio(const Attempt& attempt, Index b, Index a) {
  double total = 0, volume = 0;
  for (std::size_t id = 0; id < attempt.space->elements.size(); ++id) {
    const Matrix& partials = attempt.newton.linearisation->partials()[id][0];
    const std::vector<double>& weights = attempt.space->elements[id].blocks[0].points.weights;
    for (Index i = 0; i < partials.cols(); ++i) {
      if (partials(a, i) != 0) total += weights[i] * partials(b, i) / partials(a, i);
      volume += weights[i];
    }
  }
  return total / volume;
}

}  // namespace

double growth_rate(const Attempt& attempt, int time_axis) {
  const Stage& stage = attempt.space->stage;
  const Rule& rule = stage.operators->equations;
  const Tape& tape = rule.tape;
  double rate = 0;
  for (Index a = 0; a < std::ssize(tape.partials()); ++a) {
    const int unknown = rule.slot_of(a).unknown;
    if (rule.slot_of(a).derivative != MultiIndex().plus(time_axis) ||
        stage.operators->model.orders[unknown][time_axis] != 1)
      continue;
    for (Index b = 0; b < std::ssize(tape.partials()); ++b)
      if (tape.partials()[b].output == tape.partials()[a].output && rule.slot_of(b) == Slot{unknown})
        rate = std::max(rate, (stage.backward ? 1 : -1) * mean_ratio(attempt, b, a));
  }
  return rate;
}

}  // namespace jetspan::detail::automatic
