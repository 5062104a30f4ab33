#include "solve/forms/brief_data.h"

#include "core/enclosure.h"
#include "solve/forms/given_formulas.h"
#include "solve/forms/policy.h"

namespace jetspan::detail {
namespace {

std::vector<NodeId> changing_parts(const Model& model) {
  std::vector<NodeId> roots;
  for (const Equation& equation : model.equations) roots.push_back(equation.residual);
  for (const Condition& condition : model.conditions)
    if (std::ranges::count(condition.locus.fixed, model.time_axis.value_or(0), &Locus::Fixed::axis) == 0)
      roots.push_back(condition.residual);
  std::vector<NodeId> nodes = model.graph.reachable(roots);
  std::erase_if(nodes, [&](NodeId id) {
    const Uses& uses = model.graph.uses(id);
    return uses.fields || uses.normals || (uses.axes >> model.time_axis.value_or(0) & 1U) == 0;
  });
  return nodes;
}

}  // namespace

BriefData::BriefData(const Model& model, std::span<const double> parameters, double negligible)
    : formula_(model.graph, changing_parts(model)),
      bounds_(model.domain.bounds()),
      axis_(model.time_axis.value_or(0)),
      parameters_(parameters.begin(), parameters.end()) {
  for (const Interval range : ranges_over(bounds_.lo[axis_], bounds_.hi[axis_]))
    least_.push_back(std::isfinite(range.width()) ? negligible * range.width() : 0);
}

std::vector<Interval> BriefData::ranges_over(double from, double to) const {
  Box box = bounds_;
  std::tie(box.lo[axis_], box.hi[axis_]) = std::minmax({from, to});
  std::vector<Interval> ranges;
  enclose_closely(formula_, box, parameters_, ranges);
  return ranges;
}

double BriefData::frequency(double from, double to) const {
  const auto is_wave = [](const auto& step) { return step.op == Op::sin || step.op == Op::cos; };
  if (std::ranges::none_of(formula_.steps(), is_wave)) return 0;
  const std::vector<Interval> swept = ranges_over(from, to),
                              still = ranges_over((from + to) / 2, (from + to) / 2);
  double angle = 0;
  for (const auto& step : formula_.steps())
    if (const int phase = step.operands[0]; is_wave(step) && std::isfinite(swept[phase].width()))
      angle = std::max(angle, swept[phase].width() - still[phase].width());
  return angle / std::abs(to - from);
}

bool BriefData::hides(std::span<const double> times) const {
  if (formula_.steps().empty()) return false;
  // Switches lie on the ends.
  const double inset = 1e-9 * (times.back() - times.front()), first = times.front() + inset,
               last = times.back() - inset;
  std::vector<Interval> seen = ranges_over(last, last);
  for (const double time : times.subspan(1, times.size() - 2)) {
    const std::vector<Interval> ranges = ranges_over(time, time);
    for (std::size_t k = 0; k < seen.size(); ++k)
      seen[k] = {std::min(seen[k].lo, ranges[k].lo), std::max(seen[k].hi, ranges[k].hi)};
  }
  const auto exceeds = [&](double from, double to) {
    const std::vector<Interval> ranges = ranges_over(from, to);
    for (std::size_t k = 0; k < seen.size(); ++k)
      if (excess(ranges[k], seen[k]) > least_[k]) return true;
    return false;
  };
  std::vector<Interval> pending{{first, last}};
  for (int turn = 0; turn < policy.data.all_turns && !pending.empty(); ++turn) {
    const auto [from, to] = pending.back();
    pending.pop_back();
    const double middle = (from + to) / 2;
    if (!exceeds(from, to)) continue;
    if (exceeds(middle, middle)) return true;
    if (std::abs(to - from) > policy.data.rounding * std::abs(middle))
      pending.insert(pending.end(), {{from, middle}, {middle, to}});
  }
  return false;
}

}  // namespace jetspan::detail
