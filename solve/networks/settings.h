#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/model.h"
#include "jetspan/options.h"
#include "nn/architecture.h"

namespace jetspan::detail::networks {

struct PointCounts {
  Index interior = 0, boundary = 0, initial = 0;
};

/// The terms of the loss, in the order of `loss_weights`.
enum class Term { equation, boundary, initial, data };
using TermWeights = std::array<double, 4>;

/// A method's settings, checked, and with its defaults filled in.
struct Settings {
  std::string method;
  /// The output weights come from least squares, and the inputs are mapped to the unit box.
  bool least_squares = false;
  bool learn_weights = false;  ///< Of the loss's terms.

  Architecture architecture;
  std::vector<int> centers;  ///< Along each axis.
  double shape = 1;
  bool learn_rbf = false, whiten_rbf = false;
  std::optional<double> first_layer_scale;  ///< Unset if the solver is to choose it.

  PointCounts training_points, solving_points;
  Sampling sampling = Sampling::halton;
  TermWeights loss_weights{1, 1, 1, 1};
  bool raise_conditions = false;  ///< Levenberg-Marquardt may raise their weights, since none were given.
  int resample_every = 0;

  int adam_steps = 0, lbfgs_steps = 0, lm_steps = 0;
  double learning_rate = 1e-3, stop_ratio = 0;

  std::vector<std::string> notes;  ///< On settings that the method has no use for.

  bool trains() const { return adam_steps > 0 || lbfgs_steps > 0 || lm_steps > 0; }
};

/// Throws InputError for a setting out of range, or a problem that these methods cannot solve.
Settings resolve_settings(const Model& model, const Options& options);

}  // namespace jetspan::detail::networks
