#pragma once

#include <map>

#include "core/model.h"
#include "solve/forms/given_formulas.h"

namespace jetspan::detail {

/// Finds features of the given formulas that lie between the times at which a step looks at them.
class BriefData {
 public:
  /// The model must have time, and outlive this. Features count if they reach the share `negligible` of the
  /// largest value that their formula has had.
  BriefData(const Model& model, std::span<const double> parameters, double negligible);

  struct Sight {
    bool hides = false;         ///< Something may be seen at none of the times.
    std::vector<double> peaks;  ///< The times that see a narrow feature which is far weaker at the last.
  };
  /// `times` are those that the step from `from` sees. The last is its end.
  Sight look(double from, std::vector<double> times);

  /// By how much a rule for the mean over a step misses that of a formula, as a share of the formula's
  /// deviation in the step: the largest. `shares` and `weights` are on [0, 1], and the last share is 1.
  double aliasing(double from, double to, std::span<const double> shares, std::span<const double> weights);

  /// The largest mean angular frequency, between two times, of a sine or a cosine in the formulas.
  double frequency(double from, double to) const;

 private:
  struct Phases {
    Formula formula;
    int count = 0;
  };
  /// The formulas that change with time, of the equations or of one condition.
  struct Place {
    const Locus* locus = nullptr;
    GivenFormulas formulas;
    /// Of its sines and cosines, and of those that some function may sharpen into a train of pulses.
    Phases phases, trains;
    Points points;  ///< A coarse rule in space.
    /// The largest parts that read no unknown, and those that read only the time.
    Formula wholes;
    std::vector<double> deviations;  ///< The largest that each of those has had in a step.
  };

  void add_place(const Locus* locus, std::span<const NodeId> roots);
  /// The most that one of them changes, at a point of the place's rule.
  double turn(const Place& place, const Phases& phases, double from, double to) const;
  Points at_time(Points points, double time) const;
  /// Each with the size of its part at the witness as its `largest`.
  std::vector<GivenFormulas::Finding> search(const Place& place, const Points& rule, double from, double to);

  const Model& model_;
  int axis_;
  std::vector<double> parameters_;
  double negligible_;
  std::vector<Place> places_;
  std::map<NodeId, double> largest_;
  bool knows_sizes_ = false;  ///< The deviations over the whole span are among the places'.
};

}  // namespace jetspan::detail
