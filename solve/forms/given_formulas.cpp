#include "solve/forms/given_formulas.h"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "core/enclosure.h"
#include "solve/forms/policy.h"

namespace jetspan::detail {
namespace {

std::vector<NodeId> given_nodes(const Graph& graph, std::span<const NodeId> roots,
                                GivenFormulas::Parts parts) {
  std::vector<NodeId> nodes = graph.reachable(roots);
  std::erase_if(nodes, [&](NodeId id) {
    const Uses& uses = graph.uses(id);
    return uses.fields || uses.normals || uses.callbacks || uses.axes == 0 ||
           parts == (uses.parameters ? GivenFormulas::Parts::fixed : GivenFormulas::Parts::moving);
  });
  return nodes;
}

bool is_test(Op op) { return op == Op::logical_not || (op >= Op::less && op <= Op::logical_or); }
bool is_bounded(Interval range) { return std::isfinite(range.lo) && std::isfinite(range.hi); }
void include(Interval& range, double value) {
  if (std::isfinite(value)) range = {std::min(range.lo, value), std::max(range.hi, value)};
}

double rounding_of(const Box& box, int axis) {
  return policy.data.position_rounding * std::max(std::abs(box.lo[axis]), std::abs(box.hi[axis]));
}

/// With each face moved outwards by so many roundings.
Box widened(Box box, double roundings) {
  for (int axis = 0; axis < box.dimension(); ++axis) {
    const double step = std::max(roundings * rounding_of(box, axis), -box.width(axis) / 4);
    box.lo[axis] -= step;
    box.hi[axis] += step;
  }
  return box;
}

/// For each step, what the rounding of a point in the box and of the arithmetic may have made of its value. A
/// formula that vanishes on a curve is all noise there.
std::vector<double> rounding_errors(const Formula& formula, const std::vector<double>& values,
                                    const Box& box) {
  std::vector<double> errors(values.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    const Node& step = formula.steps()[k];
    errors[k] = step.op == Op::coordinate ? rounding_of(box, step.index) : DBL_EPSILON * std::abs(values[k]);
    for (int j = 0; j < operand_count(step.op); ++j) {
      if (step.op == Op::lookup && j == 0) continue;  // A handle is exact.
      double change = 0;
      for (const double side : {-1, 1}) {
        std::array operands{values[step.operands[0]], values[step.operands[1]], values[step.operands[2]]};
        // A test is a whole number.
        if (const double error = errors[step.operands[j]]; !is_test(formula.steps()[step.operands[j]].op))
          operands[j] += side * error;
        else if (error > 0.5)
          operands[j] = 1 - operands[j];
        change =
            std::max(change, std::abs(apply(step.op, operands[0], operands[1], operands[2]) - values[k]));
      }
      errors[k] += change;
    }
  }
  return errors;
}

}  // namespace

double excess(Interval range, Interval seen) {
  return std::max(range.hi - seen.hi, seen.lo - range.lo) - seen.width() -
         policy.data.rounding * std::max(std::abs(seen.lo), std::abs(seen.hi));
}

GivenFormulas::GivenFormulas(const Graph& graph, std::span<const NodeId> roots, Parts parts)
    : formula_(graph, given_nodes(graph, roots, parts)) {
  // The degree as a polynomial, or that of any other function, which is high.
  constexpr int high = 8;
  const std::vector<Node>& steps = formula_.steps();
  std::vector<int> degrees(steps.size());
  for (int k = 0; k < std::ssize(steps); ++k) {
    const Op op = steps[k].op;
    const Uses& uses = graph.uses(formula_.nodes()[k]);
    if (operand_count(op) == 0 || uses.axes == 0) {
      degrees[k] = op == Op::coordinate ? 1 : 0;
      continue;
    }
    const int a = degrees[steps[k].operands[0]],
              b = operand_count(op) > 1 ? degrees[steps[k].operands[1]] : 0;
    // A multiple of a step, or the step plus a constant, shows nothing new.
    const bool is_sum = op == Op::add || op == Op::subtract;
    const bool is_copy = op == Op::negate || op == Op::logical_not || (op == Op::divide && b == 0) ||
                         ((op == Op::multiply || is_sum) && std::min(a, b) == 0);
    degrees[k] = is_copy || is_sum ? std::max(a, b) : op == Op::multiply ? std::min(high, a + b) : high;
    if (degrees[k] == high && !is_copy && (parts != Parts::moving || uses.parameters))
      watched_.push_back({k, uses.axes});
  }
}

Axes GivenFormulas::axes() const {
  Axes all = 0;
  for (const Watched& watched : watched_) all |= watched.axes;
  return all;
}

bool GivenFormulas::is_rough(const Box& box) const {
  if (empty()) return false;
  const Box wider = widened(box, 1);
  std::vector<Interval> ranges;
  enclose(formula_, wider.lo, wider.hi, ranges);
  return std::ranges::any_of(watched_, [&](const Watched& watched) {
    const Node& step = formula_.steps()[watched.step];
    const auto may_vanish = [&](int k) {
      return ranges[step.operands[k]].lo <= 0 && ranges[step.operands[k]].hi >= 0;
    };
    if (step.op != Op::power)
      return step.op == Op::divide ? may_vanish(1)
                                   : (step.op == Op::sqrt || step.op == Op::log) && may_vanish(0);
    const Interval exponent = ranges[step.operands[1]];
    return (exponent.lo < 0 || exponent.lo != std::floor(exponent.hi)) && may_vanish(0);
  });
}

/// One branch and bound for all watched steps. It follows the step whose bounds reach furthest beyond the
/// values that it has met, and each step gets only so many turns.
class GivenFormulas::Search {
 public:
  Search(const GivenFormulas& given, const Box& box, const Set& set, std::span<const double> parameters)
      : formula_(given.formula_), watched_(given.watched_), box_(box), set_(set), parameters_(parameters) {}

  std::vector<Finding> run(const Points& rule) {
    see(rule);
    drop_poles();
    // Tests that switch on a face of the box are constant within it.
    offer(widened(box_, -policy.data.thinnest), 0);
    for (int turn = 0; turn < scaled(policy.data.all_turns) && !pending_.empty();) {
      const Candidate next = take_best();
      if (promise(next.target, next.range) < next.promise) {
        offer(next.box, next.depth);
        continue;
      }
      ++turn;
      --targets_[next.target].turns;
      if (const auto sample = set_.sample(next.box)) note(*sample);
      for (const Box& half : halves(next.box, watched_[next.target].axes)) offer(half, next.depth + 1);
    }
    return std::move(findings_);
  }

 private:
  struct Target {
    Interval seen{INFINITY, -INFINITY}, met;  ///< At the rule's points, and at all so far.
    double most = 0, furthest = 0;  ///< The excess of the bounds on the whole box, and of the witness.
    int turns = 0;
  };
  struct Candidate {
    double promise = 0;
    int depth = 0;
    std::size_t target = 0;
    Interval range;
    Box box;
    double exponent =
        0;  ///< In the middle of the box, where an exponential's bounds overflow and tell nothing.
  };

  /// A turn halves one axis, so more axes need more turns. Each also costs more, hence the limit.
  int scaled(int turns) const { return turns * std::clamp(box_.dimension() / 3, 1, 10); }

  /// Among equal promises the largest box comes first, so that a feature is met at its own size. Many of them
  /// lie along a ridge, and then it is the smallest.
  Candidate take_best() {
    const double most = std::ranges::max_element(pending_, {}, &Candidate::promise)->promise;
    const int sign =
        std::ranges::count(pending_, most, &Candidate::promise) > policy.data.most_rivals ? 1 : -1;
    const auto best = std::ranges::max_element(pending_, {}, [&](const Candidate& one) {
      return std::tuple(one.promise, one.exponent, sign * one.depth);
    });
    Candidate taken = std::move(*best);
    pending_.erase(best);
    return taken;
  }

  void see(const Points& rule) {
    targets_.resize(watched_.size());
    for (const Watched& watched : watched_)
      findings_.push_back({formula_.nodes()[watched.step], watched.axes});
    for (Index i = 0; i < rule.size(); ++i) {
      formula_.run({.coordinates = rule[i], .parameters = parameters_}, values_);
      for (std::size_t w = 0; w < watched_.size(); ++w) {
        include(targets_[w].seen, values_[watched_[w].step]);
        findings_[w].integral += rule.weights[i] * std::abs(values_[watched_[w].step]);
      }
    }
    const double measure = std::reduce(rule.weights.begin(), rule.weights.end());
    for (std::size_t w = 0; w < watched_.size(); ++w) {
      Target& target = targets_[w];
      findings_[w].largest = std::max(-target.seen.lo, target.seen.hi);
      findings_[w].measure = measure;
      target.met = target.seen;
      target.turns = is_bounded(target.seen) ? scaled(policy.data.turns) : 0;
    }
  }

  /// What is infinite somewhere is large far round there too, which the points see. A bound may also be
  /// infinite merely because it is loose, and then does not stay so on small boxes.
  void drop_poles() {
    std::vector<Box> stack{widened(box_, 1)};
    for (int turn = 0; turn < policy.data.all_turns && !stack.empty(); ++turn) {
      const Box box = std::move(stack.back());
      stack.pop_back();
      enclose_closely(formula_, box, parameters_, ranges_);
      const auto is_unbounded = [&](std::size_t w) {
        return targets_[w].turns > 0 && !is_bounded(ranges_[watched_[w].step]);
      };
      std::size_t first = 0;
      while (first < watched_.size() && !is_unbounded(first)) ++first;
      if (first == watched_.size() || (turn > 0 && !set_.may_meet(box))) continue;
      const Axes axes = watched_[first].axes;
      const std::vector<Box> smaller = halves(box, axes);
      stack.insert(stack.end(), smaller.begin(), smaller.end());
      if (!smaller.empty()) continue;
      for (std::size_t w = first; w < watched_.size(); ++w)
        if (is_unbounded(w)) targets_[w].turns = 0;
    }
  }

  /// How far the bounds reach, as a share of the most that they do on the whole box. It is a power of two, so
  /// that boxes which all may hold a feature tie.
  double promise(std::size_t w, Interval range) const {
    const Target& target = targets_[w];
    const double beyond = excess(range, target.met);
    if (target.turns <= 0 || !(beyond > 0)) return 0;
    const double share =
        std::isfinite(target.most) ? beyond / target.most : 1 / (1 + target.met.width() / beyond);
    return std::ldexp(1.0, std::ilogb(std::clamp(1.5 * share, 1e-300, 1.0)));
  }

  void offer(const Box& box, int depth) {
    enclose_closely(formula_, box, parameters_, ranges_);
    Candidate best{.depth = depth};
    for (std::size_t w = 0; w < watched_.size(); ++w) {
      const Interval range = ranges_[watched_[w].step];
      if (depth == 0) targets_[w].most = excess(range, targets_[w].seen);
      if (const double its = promise(w, range); its > best.promise) best = {its, depth, w, range};
    }
    if (!(best.promise > 0) || !set_.may_meet(box)) return;
    best.box = box;
    if (const Node& step = formula_.steps()[watched_[best.target].step];
        step.op == Op::exp && !std::isfinite(targets_[best.target].most) &&
        is_bounded(ranges_[step.operands[0]]))
      best.exponent = std::midpoint(ranges_[step.operands[0]].lo, ranges_[step.operands[0]].hi);
    pending_.push_back(std::move(best));
  }

  void note(const Sample& sample) {
    formula_.run({.coordinates = sample.point[0], .parameters = parameters_}, values_);
    std::vector<double> noise;
    for (std::size_t w = 0; w < watched_.size(); ++w) {
      Target& target = targets_[w];
      const double value = values_[watched_[w].step], beyond = excess({value, value}, target.seen);
      if (target.turns <= 0 || !std::isfinite(beyond)) continue;
      if (beyond > 0 && noise.empty()) noise = rounding_errors(formula_, values_, box_);
      // A point just on the edge of a feature tells nothing, and the search goes on.
      if (beyond > 0 && !(beyond > policy.data.thinnest * noise[watched_[w].step])) {
        target.turns -= policy.data.turns / policy.data.doubts;
        continue;
      }
      include(target.met, value);
      if (beyond <= 0) continue;
      findings_[w].missed = std::max(findings_[w].missed, beyond * sample.measure);
      if (beyond <= target.furthest) continue;
      target.furthest = beyond;
      findings_[w].witness = sample.point;
      findings_[w].witness.weights = {sample.measure};
    }
  }

  /// Along that of `axes` which has been divided least. None if doubles allow no more.
  std::vector<Box> halves(const Box& box, Axes axes) const {
    int chosen = -1;
    double widest = 0;
    for (int axis = 0; axis < box.dimension(); ++axis) {
      if ((axes >> axis & 1U) == 0 || box_.flat(axis) ||
          box.width(axis) < policy.data.thinnest * rounding_of(box_, axis) ||
          box.width(axis) <= widest * box_.width(axis))
        continue;
      widest = box.width(axis) / box_.width(axis);
      chosen = axis;
    }
    if (chosen < 0) return {};
    std::vector both{box, box};
    both[0].hi[chosen] = both[1].lo[chosen] = box.center(chosen);
    return both;
  }

  const Formula& formula_;
  const std::vector<Watched>& watched_;
  const Box& box_;
  const Set& set_;
  std::span<const double> parameters_;
  std::vector<Target> targets_;
  std::vector<Finding> findings_;
  std::vector<Candidate> pending_;
  std::vector<double> values_;
  std::vector<Interval> ranges_;
};

std::vector<GivenFormulas::Finding> GivenFormulas::search(const Points& rule, const Box& box, const Set& set,
                                                          std::span<const double> parameters) const {
  return empty() ? std::vector<Finding>() : Search(*this, box, set, parameters).run(rule);
}

}  // namespace jetspan::detail
