#pragma once

// The given formulas of a problem, bounded by intervals: what points alone cannot tell about them.

#include <functional>
#include <optional>

#include "core/formula.h"
#include "core/points.h"

namespace jetspan::detail {

/// How far one range reaches beyond another, less that one's width.
double excess(Interval range, Interval seen);

/// The parts of some expressions that read only coordinates and given constants.
class GivenFormulas {
 public:
  /// A point of a set in a box, with about the set's measure there.
  struct Sample {
    Points point;  ///< One, with its normal if it has one.
    double measure = 0;
  };
  /// Where the formulas hold: a volume, or a piece of a boundary.
  struct Set {
    std::function<bool(const Box&)> may_meet;
    std::function<std::optional<Sample>(const Box&)> sample;
  };
  /// What a rule has seen of one part, and what it has missed.
  struct Finding {
    NodeId node = no_node;
    Axes axes = 0;                    ///< That it depends on.
    double integral = 0;              ///< Of its absolute value, by the rule.
    double largest = 0, measure = 0;  ///< Of that value, and of the rule.
    double missed = 0;  ///< Roughly the same for a stretch of values far outside those at the points,
    Points witness;     ///< and the point of that stretch where they are furthest, if any, with its measure.
  };

  /// By whether they read a parameter.
  enum class Parts { all, fixed, moving };

  GivenFormulas() = default;
  GivenFormulas(const Graph& graph, std::span<const NodeId> roots, Parts parts = Parts::all);

  /// Whether all are polynomials of a low degree, which can hide nothing.
  bool empty() const { return watched_.empty(); }
  /// Those that the others depend on, with a bit for each.
  Axes axes() const;

  /// Whether any may be infinite, or a root or a power of zero, in the closed box.
  bool is_rough(const Box& box) const;

  /// Looks, by branch and bound, for narrow features that a rule on a set within `box` misses. Formulas are
  /// evaluated only on the set.
  std::vector<Finding> search(const Points& rule, const Box& box, const Set& set,
                              std::span<const double> parameters) const;

 private:
  class Search;
  struct Watched {
    int step = 0;
    Axes axes = 0;
  };

  Formula formula_{Graph(), std::span<const NodeId>()};
  std::vector<Watched> watched_;  ///< The steps that can vary more quickly than a low power does.
};

}  // namespace jetspan::detail
