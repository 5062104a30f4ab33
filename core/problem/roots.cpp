#include "core/problem/roots.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/formula.h"
#include "core/language/limits.h"
#include "core/random.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

constexpr int first_scan = 4096;
constexpr double max_work = 5e8;

// A function along one axis.
class AxisFunction {
 public:
  AxisFunction(const Graph& graph, NodeId function, const Box& bounds, int axis, double& work)
      : formula_(graph, function),
        point_(bounds.lo),
        axis_(axis),
        work_(work),
        resolution_(1e-18 * std::max(std::abs(bounds.lo[axis]), std::abs(bounds.hi[axis]))) {}

  std::vector<double> sign_changes(const std::vector<double>& samples) {
    std::vector<double> roots;
    int before = sign(samples[0]);
    for (std::size_t k = 1; k < samples.size(); ++k) {
      const int after = sign(samples[k]);
      if (after != before) roots.push_back(bisect(samples[k - 1], samples[k], before, after));
      if (std::ssize(roots) > max_breaks)
        throw InputError(fmt::format("this switches more than {} times, which is the limit", max_breaks));
      before = after;
    }
    return roots;
  }

 private:
  int sign(double x) {
    work_ += static_cast<double>(formula_.steps().size());
    if (work_ > max_work)
      throw InputError(
          fmt::format("finding where the tests switch takes more than {:g} operations, which is the limit; "
                      "use fewer or simpler ones",
                      max_work));
    point_[axis_] = x;
    formula_.run({.coordinates = point_}, values_);
    const double value = formula_.output(values_, 0);
    return value > 0 ? 1 : value < 0 ? -1 : 0;
  }

  double bisect(double lo, double hi, int before, int after) {
    for (;;) {
      const double middle = 0.5 * (lo + hi);
      if (middle <= lo || middle >= hi || hi - lo < resolution_) break;
      const int here = sign(middle);
      (here == before || (before == 0 && here != after) ? lo : hi) = middle;
    }
    return tidy(before == 0 ? lo : hi);
  }

  // The short decimal next to a root, if the function vanishes there or changes sign beside it.
  double tidy(double root) {
    if (std::abs(root) < 1000 * resolution_ && sign(0) == 0) return 0;
    const std::string digits = fmt::format("{:.14e}", root);
    double rounded = root;
    std::from_chars(digits.data(), digits.data() + digits.size(), rounded);
    const bool beside = rounded == std::nextafter(root, rounded) && sign(root) != 0;
    return beside || sign(rounded) == 0 ? rounded : root;
  }

  Formula formula_;
  std::vector<double> point_, values_;
  int axis_;
  double& work_;
  double resolution_;
};

// Jittered, so that no periodic function can hide between them.
std::vector<double> scan(double lo, double hi, int count) {
  Random random(1);
  std::vector<double> samples{lo};
  for (int k = 0; k < count; ++k)
    samples.push_back(lo + (hi - lo) * (k + random.uniform(0.25, 0.75)) / count);
  samples.push_back(hi);
  return samples;
}

bool has_callback(const Graph& graph, NodeId root) { return axis_count(graph.uses(root).axes) > 1; }

}  // namespace

std::vector<double> RootFinder::find(Graph& graph, NodeId function, const Box& bounds, int axis) {
  AxisFunction line(graph, function, bounds, axis, work_);
  const NodeId slope = has_callback(graph, function) ? no_node : graph.derivative(function, axis);
  const auto is_piecewise = [&](NodeId id) { return graph[id].op == Op::sign || graph[id].op >= Op::min; };
  if (slope != no_node && graph.is_constant(slope) &&
      std::ranges::none_of(graph.reachable({&function, 1}), is_piecewise))
    return line.sign_changes({bounds.lo[axis], bounds.hi[axis]});

  for (int count = first_scan;; count *= 4) {
    std::vector<double> samples = scan(bounds.lo[axis], bounds.hi[axis], count);
    if (slope != no_node) {
      const std::vector<double> extrema =
          AxisFunction(graph, slope, bounds, axis, work_).sign_changes(samples);
      samples.insert(samples.end(), extrema.begin(), extrema.end());
      std::ranges::sort(samples);
    }
    if (std::ssize(samples) > count + count / 8) continue;
    std::vector<double> roots = line.sign_changes(samples);
    if (std::ssize(roots) <= count / 8) return roots;
  }
}

}  // namespace jetspan::detail
