#include "solve/solution/integrand.h"

#include <queue>
#include <set>

#include "core/cut/shell_surfaces.h"
#include "core/enclosure.h"
#include "core/geometry/shape_side.h"
#include "core/switches.h"

namespace jetspan::detail {
namespace {

/// Of each batch of points, about so many are kept, to see there how much a step matters.
constexpr Index probes_a_batch = 48;
/// Gauss points stop short of a box's faces, so a solution's range is taken as this share wider at each end.
constexpr double range_margin = 0.05;
/// The boxes that a search for a peak may look at: enough to close in on a point to 1e-12 in three
/// dimensions.
constexpr int search_steps = 150;

Interval hull(Interval a, Interval b) { return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)}; }
bool is_bounded(Interval a) { return std::isfinite(a.lo) && std::isfinite(a.hi); }
bool changes_sign(Interval a) { return a.lo < 0 && a.hi > 0; }
/// How far a range reaches beyond another.
double excess(Interval range, Interval seen) { return std::max(range.hi - seen.hi, seen.lo - range.lo); }

/// Whether it can turn a gentle function into a narrow peak or a steep front.
bool may_peak(Op op) {
  return (op > Op::negate && op <= Op::j1 && !is_switch(op)) || op == Op::divide || op == Op::power;
}

}  // namespace

Integrand::Integrand(Graph graph, NodeId root, const Domain& domain)
    : domain_(domain), planes_(domain.dimension()), formula_(graph, sort_switches(graph, root)) {
  const std::vector<NodeId>& nodes = formula_.nodes();
  const auto step_of = [&](NodeId id) {
    return static_cast<int>(std::ranges::find(nodes, id) - nodes.begin());
  };
  for (Switch& one : switches_) one = {step_of(one.step), step_of(one.gap), std::move(one.levels)};
  for (const NodeId id : nodes) uses_.push_back(graph.uses(id));
  root_ = step_of(root);
  tape_ = Tape(graph, {&root, 1});
  steps_ = Tape(std::move(graph), nodes, Tape::Derivatives::none);
}

// Returns the outputs of the formula. Until that is made, the switches hold nodes in place of steps.
std::vector<NodeId> Integrand::sort_switches(Graph& graph, NodeId root) {
  const Box& bounds = domain_.bounds();
  const int swept = domain_.shape_dimension() > 3 ? 0 : std::min(3, bounds.dimension());
  const Brick brick{Brick::vector_of(std::span(bounds.lo).first(swept)),
                    Brick::vector_of(std::span(bounds.hi).first(swept))};
  std::vector<NodeId> outputs{root}, levels;
  std::set<NodeId> placed;
  for (const NodeId id : graph.reachable({&root, 1})) {
    const Node node = graph[id];
    if (!(is_switch(node.op) || node.op == Op::atan2) || graph.is_seam(id)) continue;
    const NodeId a = node.operands[0], b = node.operands[1];
    Switch found{id, b == no_node || node.op == Op::atan2 ? a : graph.make(Op::subtract, a, b)};
    for (const NodeId function : level_functions(graph, found.gap)) {
      const Uses uses = graph.uses(function);
      const bool is_plane = axis_count(uses.axes) == 1;
      if (!uses.is_formula() || (!is_plane && uses.axes >> swept != 0)) {
        if (std::ranges::count(levels, function) == 0) levels.push_back(function);
        found.levels.push_back(static_cast<int>(std::ranges::find(levels, function) - levels.begin()));
      } else if (placed.insert(function).second) {
        if (const Domain* shape = shape_of_side(graph, function)) {
          Dividers dividers = dividers_of(*shape, brick);
          for (const Plane& plane : dividers.seams) planes_[plane.axis].push_back(plane.position);
          for (auto& surface : dividers.surfaces)
            surfaces_.emplace_back(std::move(surface))->role = Surface::Role::interface;
        } else if (is_plane) {
          add_planes(graph, function);
        } else {
          surfaces_.push_back(level_surface(graph, function, brick));
        }
      }
    }
    if (found.levels.empty()) continue;
    outputs.push_back(found.gap);
    switches_.push_back(std::move(found));
  }
  for (std::vector<double>& positions : planes_) std::ranges::sort(positions);
  levels_ = Tape(graph, levels);
  return outputs;
}

bool Integrand::jumps_on(int level) const {
  return std::ranges::any_of(switches_, [&](const Switch& one) {
    return is_jump(formula_.steps()[one.step].op) && std::ranges::count(one.levels, level) > 0;
  });
}

void Integrand::add_planes(Graph& graph, NodeId function) {
  const int axis = first_axis(graph.uses(function).axes);
  const Brick line{{domain_.bounds().lo[axis]}, {domain_.bounds().hi[axis]}};
  const NodeId along_x =
      axis == 0 ? function : graph.substitute(function, {{graph.coordinate(axis), graph.coordinate(0)}});
  level_surface(graph, along_x, line)->add_crossings({}, 0, line.range(0), planes_[axis]);
}

std::vector<double> Integrand::at(const Points& points, ConstMatrixView jets, Seen& seen) const {
  const Matrix steps = steps_.run(points, jets, {}).values;
  seen.ranges.resize(steps.rows(), {INFINITY, -INFINITY});
  for (Index k = 0; k < steps.rows(); ++k)
    for (Index i = 0; i < steps.cols(); ++i)
      seen.ranges[k] = hull(seen.ranges[k], {steps(k, i), steps(k, i)});
  for (Index i = 0; i < steps.cols(); i += 1 + steps.cols() / probes_a_batch) {
    std::vector<double>& probe = seen.probes.emplace_back(steps.rows());
    for (Index k = 0; k < steps.rows(); ++k) probe[k] = steps(k, i);
  }
  return {steps.row(root_), steps.row(root_) + steps.cols()};
}

// The ranges that the steps may have. A formula's is its enclosure. An unknown takes every value between
// those that were seen, and so a function of it takes all of its enclosure over them. Where two things that
// vary meet, an enclosure would be too wide, so the chain starts anew from what was seen.
std::vector<Interval> Integrand::reaches(const Box& box, const Seen& seen) const {
  std::vector<Interval> ranges;
  enclose(formula_, box.lo, box.hi, ranges);
  for (std::size_t k = 0; k < ranges.size(); ++k) {
    if (uses_[k].is_formula()) continue;
    const Node& step = formula_.steps()[k];
    const auto [a, b, c] = step.operands;
    const int count = operand_count(step.op);
    const auto varies = [&](int operand) { return formula_.steps()[operand].op != Op::constant; };
    if (count > 0)
      ranges[k] = step.op == Op::multiply && a == b ? enclose(Op::power, ranges[a], {2, 2})
                                                    : enclose(step.op, ranges[a], ranges[b], ranges[c]);
    if (count == 1 || (count == 2 && (a == b || !varies(a) || !varies(b)))) continue;
    const double margin = range_margin * seen.ranges[k].width();
    ranges[k] = {std::max(ranges[k].lo, seen.ranges[k].lo - margin),
                 std::min(ranges[k].hi, seen.ranges[k].hi + margin)};
  }
  return ranges;
}

// Whether the domain has a point in the box at which a step has the value that it has here.
bool Integrand::stands_for_domain(const std::vector<double>& point, const Box& box, int step) const {
  if (domain_.contains(point)) return true;
  Box slice = box;
  for (int axis = 0; axis < box.dimension(); ++axis)
    if ((uses_[step].axes >> axis & 1U) != 0) slice.lo[axis] = slice.hi[axis] = point[axis];
  return slice.lo != slice.hi && domain_.overlap(slice);
}

// Branch and bound, for values of a formula that lie far from those that were seen. Returns all that it met.
Interval Integrand::search(const Box& box, int step, Interval seen) const {
  struct Candidate {
    double promise = 0;
    int depth = 0;
    Box box;
    bool operator<(const Candidate& other) const {
      return std::pair(promise, depth) < std::pair(other.promise, other.depth);
    }
  };
  std::vector<int> axes;
  for (int axis = 0; axis < box.dimension(); ++axis)
    if ((uses_[step].axes >> axis & 1U) != 0) axes.push_back(axis);
  std::vector<Interval> ranges;
  std::priority_queue<Candidate> pending;
  const auto offer = [&](Box piece, int depth) {
    enclose(formula_, piece.lo, piece.hi, ranges);
    pending.push({excess(ranges[step], seen), depth, std::move(piece)});
  };
  Interval met = seen;
  offer(box, 0);
  for (int count = 0; count < search_steps && pending.top().promise > met.width() + excess(met, seen);
       ++count) {
    const Candidate next = pending.top();
    pending.pop();
    std::vector<double> center(box.dimension());
    for (int axis = 0; axis < box.dimension(); ++axis) center[axis] = next.box.center(axis);
    enclose(formula_, center, center, ranges);
    if (excess(ranges[step], met) > 0 && is_bounded(ranges[step]) && stands_for_domain(center, box, step))
      met = hull(met, ranges[step]);
    const int axis = axes[next.depth % axes.size()];
    Box lower = next.box, upper = next.box;
    lower.hi[axis] = upper.lo[axis] = center[axis];
    offer(std::move(lower), next.depth + 1);
    offer(std::move(upper), next.depth + 1);
  }
  return met;
}

// The most that the expression changes at a probe, if some steps may take any value in a range.
double Integrand::spread(const Seen& seen, const Ranges& wider) const {
  if (wider.empty()) return 0;
  double most = 0;
  std::vector<Interval> ranges(uses_.size());
  std::vector<bool> is_wider(uses_.size());
  for (const std::vector<double>& probe : seen.probes) {
    for (int k = 0; k <= root_; ++k) {
      const Node& step = formula_.steps()[k];
      const auto [a, b, c] = step.operands;
      is_wider[k] = false;
      for (int j = 0; j < operand_count(step.op); ++j)
        is_wider[k] = is_wider[k] || is_wider[step.operands[j]];
      ranges[k] =
          is_wider[k] ? enclose(step.op, ranges[a], ranges[b], ranges[c]) : Interval{probe[k], probe[k]};
      if (const auto found = wider.find(k); found != wider.end()) {
        ranges[k] = hull(ranges[k], found->second);
        is_wider[k] = true;
      }
    }
    most = std::max(most, ranges[root_].width());
  }
  return most;
}

Integrand::Doubt Integrand::doubt(const Box& box, const Seen& seen, std::span<const double> misplaced) const {
  if (seen.probes.empty()) return {};
  const std::vector<Interval> reach = reaches(box, seen);
  Doubt result;
  Ranges hidden;
  // What is infinite somewhere is large far round there too, which the rules see.
  for (int k = 0; k <= root_; ++k) {
    const Interval known = seen.ranges[k];
    const auto is_far = [&](Interval range) {
      return is_bounded(range) && excess(range, known) > known.width();
    };
    if (!may_peak(formula_.steps()[k].op) || !is_bounded(known) || !is_far(reach[k])) continue;
    const Interval range = uses_[k].is_formula() ? search(box, k, known) : reach[k];
    if (!is_far(range)) continue;
    hidden[k] = range;
    result.axes |= uses_[k].is_formula() ? uses_[k].axes : ~Axes{0};
  }
  const double of_peaks = spread(seen, hidden);

  for (const Switch& one : switches_) {
    const Op op = formula_.steps()[one.step].op;
    const Interval gap = seen.ranges[one.gap], values = seen.ranges[one.step];
    double share = misplaced.empty() && changes_sign(reach[one.gap]) ? 1 : 0;
    for (const int level : one.levels) share = std::max(share, misplaced.empty() ? 0 : misplaced[level]);
    // Two rules differ on a kink that they both see. On a jump they may agree by symmetry.
    if (share == 0 || (is_kink(op) && changes_sign(gap))) continue;
    const double change = std::max(-gap.lo, gap.hi);
    const Interval range =
        is_kink(op) ? Interval{values.lo - change, values.hi + change} : enclose(op, whole_line, whole_line);
    if (share < 1)
      result.size += share * spread(seen, {{one.step, range}});
    else
      hidden[one.step] = range;
  }
  result.size += spread(seen, hidden);
  if (of_peaks < result.size / 2) result.axes = 0;
  return result;
}

}  // namespace jetspan::detail
