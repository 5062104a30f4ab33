#pragma once

#include <deque>

#include "core/problem/evolution.h"
#include "solve/solution/budget.h"
#include "solve/solution/result.h"

namespace jetspan::detail {

/// A smooth solution has no jumps to smear, and other methods get its digits far sooner.
enum class IfSmooth { give_way, go_on };

/// Estimates how far each of a row of solutions, whose jumps are smeared less and less, is from their limit.
class SharpLimit {
 public:
  /// The smearing falls by 4 in every `lag` solutions. The first two must outlive this.
  SharpLimit(const Budget& budget, const Model& model, int lag) : budget_(budget), model_(model), lag_(lag) {}

  /// Adds that distance to the errors of the next solution, which was solved to the given accuracy. Further
  /// changes are taken to fall by no more than `most_gain`.
  void add(const Evolution& evolution, Result& result, double accuracy, double most_gain);

  /// The last change by that factor of 4,
  double change() const { return changes_.empty() ? INFINITY : changes_.back(); }
  /// and the lesser of the last two factors by which it fell, or 0.
  double gain() const { return gain_; }
  /// A random rule on the last solution's patches.
  const Points& points() const { return points_; }

 private:
  const Budget& budget_;
  const Model& model_;
  int lag_;
  std::deque<Field> fields_;
  std::vector<double> changes_;
  double last_gain_ = 0, gain_ = 0;
  Points points_;
};

/// For a solution whose estimate is above the tolerance. `how` says what smears its jumps.
Failure lack_of_sharpness(double estimate, std::string_view how, std::string_view cause);

}  // namespace jetspan::detail
