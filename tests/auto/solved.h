#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <string>

#include "device/cpu/cpu_device.h"
#include "io/problem_file.h"
#include "solve/drivers/solve_auto.h"

namespace jetspan::detail {

/// A problem solved by `auto`, on one thread unless the options say otherwise, and by default without the
/// equation's own layer.
struct AutoRun : Outcome {
  explicit AutoRun(const Model& model, Options options = {}, Couplings allowed = Couplings::patches) {
    options.threads = std::max(1, options.threads);
    Monitor monitor(options);
    Outcome::operator=(solve_auto(model, options, *make_cpu_device(options.threads), monitor, allowed));
  }
  explicit AutoRun(const std::string& text, double tolerance = 1e-6, Couplings allowed = Couplings::patches)
      : AutoRun(model_from_text(text), {.tolerance = tolerance}, allowed) {}

  double at(std::vector<double> point, int unknown = 0, int mode = 0) const {
    const Slot slot{unknown};
    const int dimension = static_cast<int>(point.size());
    return modes[mode].field.evaluate({dimension, std::move(point)}, {&slot, 1})(0, 0);
  }

  double slope_at(std::vector<double> point) const {
    const Slot slot{0, MultiIndex().plus(0)};
    const int dimension = static_cast<int>(point.size());
    return modes[0].field.evaluate({dimension, std::move(point)}, {&slot, 1})(0, 0);
  }

  bool says(const std::string& words) const { return summary.message.find(words) != std::string::npos; }
};

/// A problem for one unknown u. `rest` is the table of the domain, and any after it.
inline AutoRun solved(const std::string& equation, const std::string& conditions, const std::string& rest,
                      double tolerance = 1e-6) {
  return AutoRun("unknowns = ['u']\nequations = ['" + equation + "']\nconditions = [" + conditions +
                     "]\n[domain]\n" + rest,
                 tolerance, Couplings::all);
}

/// The same for two, u and v.
inline AutoRun solved_pair(const std::string& equations, const std::string& conditions,
                           const std::string& rest, double tolerance = 1e-6) {
  return AutoRun("unknowns = ['u', 'v']\nequations = [" + equations + "]\nconditions = [" + conditions +
                     "]\n[domain]\n" + rest,
                 tolerance, Couplings::all);
}

/// Requires convergence, and a value at a point to that relative error.
inline void check_value(const AutoRun& run, const std::vector<double>& point, double value,
                        double error = 1e-5) {
  INFO(run.summary.message);
  CHECK(run.summary.status == Status::converged);
  CHECK(std::abs(run.at(point) / value - 1) < error);
}

inline const std::string line = "x = [0, 1]", square = "x = [0, 1]\ny = [0, 1]",
                         strip = "x = [0, 1]\nt = [0, 0.7]";
inline const std::string unit_disk = "\n[shapes]\nd = { type = 'disk', center = [0, 0], radius = 1 }\n";

inline Model gallery_model(const std::string& name) {
  return compile(read_problem_file(JETSPAN_SOURCE_DIR "/problems/gallery/" + name + ".toml")).model;
}

}  // namespace jetspan::detail
