#pragma once

#include <map>

#include "autodiff/tape.h"
#include "core/cut/surface.h"
#include "core/domain.h"
#include "core/formula.h"

namespace jetspan::detail {

/// An expression of the coordinates and the unknowns, with what a rule must know about it: where it switches,
/// and what its values at points may hide. Every method may be called from several threads at once.
class Integrand {
 public:
  /// `root` reads no parameter and no normal. The domain must outlive this.
  Integrand(Graph graph, NodeId root, const Domain& domain);

  /// Where switches on one coordinate lie, by axis and ascending.
  const std::vector<std::vector<double>>& planes() const { return planes_; }
  /// Where other switches on the first three coordinates lie.
  const std::vector<std::unique_ptr<Surface>>& surfaces() const { return surfaces_; }
  /// The *levels*: smooth functions whose zeros hold all other switches, such as those on an unknown. With
  /// their partial derivatives.
  const Tape& levels() const { return levels_; }
  bool jumps_on(int level) const;
  /// The expression, with its partial derivatives.
  const Tape& tape() const { return tape_; }
  const std::vector<Slot>& slots() const { return steps_.slots(); }

  /// What the points in one box have shown of each step of the formula.
  struct Seen {
    std::vector<Interval> ranges;
    std::vector<std::vector<double>> probes;  ///< All steps at some of the points.
  };
  /// The values at some points. `jets` is `slots()` x points.
  std::vector<double> at(const Points& points, ConstMatrixView jets, Seen& seen) const;

  Interval range(const Seen& seen) const { return seen.probes.empty() ? Interval{} : seen.ranges[root_]; }

  /// By how much the mean over a box may be off although two rules agree.
  struct Doubt {
    double size = 0;
    Axes axes = 0;  ///< Along which a hidden peak varies. None if the levels are to blame.
  };
  /// `misplaced` has for each level the share of the box that the rules may have on its wrong side. It is
  /// empty if nothing is known of them.
  Doubt doubt(const Box& box, const Seen& seen, std::span<const double> misplaced) const;

 private:
  /// A step that switches on levels.
  struct Switch {
    int step = 0;
    int gap = 0;  ///< The step whose sign decides it.
    std::vector<int> levels;
  };
  using Ranges = std::map<int, Interval>;  ///< Of some steps.

  std::vector<NodeId> sort_switches(Graph& graph, NodeId root);
  void add_planes(Graph& graph, NodeId function);
  std::vector<Interval> reaches(const Box& box, const Seen& seen) const;
  bool stands_for_domain(const std::vector<double>& point, const Box& box, int step) const;
  Interval search(const Box& box, int step, Interval seen) const;
  double spread(const Seen& seen, const Ranges& wider) const;

  const Domain& domain_;
  std::vector<std::vector<double>> planes_;
  std::vector<std::unique_ptr<Surface>> surfaces_;
  std::vector<Switch> switches_;
  Tape levels_;
  Formula formula_;         ///< The expression, and the gaps of the switches.
  std::vector<Uses> uses_;  ///< By step.
  int root_ = 0;            ///< The expression's step.
  Tape tape_, steps_;
};

}  // namespace jetspan::detail
