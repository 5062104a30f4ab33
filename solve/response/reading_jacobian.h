#pragma once

#include "core/random.h"
#include "solve/solution/result.h"

namespace jetspan::detail {

/// A `Response` has given nothing.
struct NoResponse {};

/// J, the derivatives of a model's readings, over their sigmas, by its first parameters. It takes the fewest
/// solves of three ways:
///
/// - a linearised solve for each parameter;
/// - an adjoint solve for each reading;
/// - an adjoint solve for each of some orthonormal combinations Q of the readings, which gives QJ. The first
/// is the misfit, so the gradient of the fit is exact. The others are those that told the last fit
///   anything, and grow until random changes of the size of the standard errors move no other combination
///   (Halko, Martinsson and Tropp, 2011).
///
/// Methods that solve throw Interrupted and NoResponse.
class ReadingJacobian {
 public:
  /// `probes` are further places, at which only the effect of a step is wanted. `informative` is that of a
  /// fit of fewer parameters.
  ReadingJacobian(const Model& model, std::vector<Observations> probes, Index count, Matrix informative = {});

  /// The readings' change for a unit of each of these parameters, a row each, and zero where it is only
  /// rounding.
  Matrix columns(const Result& result, std::span<const int> parameters) const;

  /// Takes the derivatives at a solution, which must outlive the calls below.
  void linearise(const Result& result, std::span<const double> misfits);
  /// Whether they are those of all readings.
  bool is_complete() const { return is_complete_; }
  /// Q [J misfits]
  Matrix rows(std::span<const double> misfits) const;
  /// Given the fit to those rows, adds the combinations that it lacks. Returns whether there were any.
  /// `spread` is as for a `Mode`, `distance` is the step's length in standard errors, and `noise` that of the
  /// readings.
  bool enlarge(const Matrix& spread, std::span<const double> step, double distance, double noise);
  /// At the probes, of the step that needed no more.
  const std::vector<double>& effect() const { return effect_; }
  /// The combinations that this fit needs, a row each.
  const Matrix& informative() const { return informative_; }

 private:
  /// At the readings and then the probes, a row for each.
  Matrix tangents(const Result& result, const Matrix& changes) const;
  Matrix gradients(Matrix combinations) const;
  void take_all_columns();
  void take_all_rows();
  void keep_informative(const Matrix& spread, double noise);

  std::vector<Observations> places_;  ///< The readings, and then the probes.
  std::size_t tables_;                ///< How many of those are readings.
  std::vector<double> weights_;       ///< Of each reading.
  Index count_, draws_;
  Random random_{1};
  const Result* result_ = nullptr;
  std::vector<double> effect_;
  bool is_complete_ = false;
  Matrix combinations_, rows_;  ///< Q, unless it is complete, and QJ.
  Matrix at_probes_;            ///< Parameters x probes, if all columns were solved for.
  Matrix informative_;
  Index expected_;  ///< How many solves the combinations will take.
};

}  // namespace jetspan::detail
