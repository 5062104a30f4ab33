#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace jetspan {

class Ranks;

enum class Method { automatic, basis, elm, pielm, rbf, pinn, lbpinn };
enum class DeviceKind { cpu, cuda };
enum class Activation { sin, cos, tanh, sigmoid, swish };
enum class Sampling { grid, random, halton };
enum class RadialFunction { gaussian, markoff, imq };

/// Settings of the papers' methods, named as under `[solver]`. What is unset takes the method's default.
struct NetworkOptions {
  std::optional<std::vector<int>> hidden;
  std::optional<int> basis_size;
  std::optional<Activation> activation;
  std::optional<double> first_layer_scale;
  std::optional<int> points;
  std::optional<int> boundary_points;
  std::optional<int> initial_points;
  std::optional<Sampling> sampling;
  std::optional<int> adam_steps;
  std::optional<double> learning_rate;
  std::optional<double> stop_ratio;
  std::optional<int> lbfgs_steps;
  std::optional<int> lm_steps;
  std::optional<std::array<double, 4>> loss_weights;  ///< Equation, boundary, initial, data.
  std::optional<int> resample_every;
  std::optional<RadialFunction> rbf;
  std::optional<std::vector<int>> centers;  ///< One count for every axis, or one for each.
  std::optional<double> shape;
  std::optional<double> imq_power;
  std::optional<bool> learn_rbf;
  std::optional<bool> whiten_rbf;
};

/// How far a solve has come. Fields that do not apply to the stage are unset.
struct Progress {
  std::string stage;
  double seconds = 0;
  std::optional<int> step;
  std::optional<double> loss;
  std::optional<double> time_reached;
  std::optional<int> patches;
  std::optional<double> error_estimate;
};

struct Options {
  Method method = Method::automatic;
  /// The L2 error wanted in each unknown, relative to its variation. Only `automatic` promises it.
  double tolerance = 1e-6;
  DeviceKind device = DeviceKind::cpu;
  int threads = 0;  ///< 0 takes every core.
  std::uint64_t seed = 1;
  /// The solve ends at about this time, with the best solution so far. If the problem is still being
  /// checked then, it throws ResourceError.
  double max_seconds = std::numeric_limits<double>::infinity();
  /// Refinement ends before it would take more gigabytes than this. 0 takes half of the machine's memory,
  /// or of a container's limit.
  double max_memory = 0;
  NetworkOptions network;
  /// Both are called on the thread that called `solve`, and only there.
  std::function<void(const Progress&)> on_progress;
  std::function<bool()> cancelled;  ///< Returning true ends the solve as `max_seconds` does.
  /// If set, those processes share the work. `threads` and `max_memory` are then for each of them.
  Ranks* ranks = nullptr;
};

}  // namespace jetspan
