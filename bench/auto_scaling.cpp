// How the time and memory of `auto` grow: with the number of slabs, and with the number of patches in a
// plane.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "device/cpu/cpu_device.h"
#include "io/problem_file.h"
#include "solve/discrete/least_squares/linearisation.h"
#include "solve/drivers/solve_auto.h"

using namespace jetspan;
using namespace jetspan::detail;

namespace {

struct Cost {
  double count = 0, seconds = INFINITY, bytes = 0;
};

/// A driven wave of heat, which is as hard at every time.
Cost march(int span, int repeats) {
  const Model model = model_from_text(fmt::format(R"toml(
    unknowns = ["u"]
    equations = ["u_t = 0.1*u_xx + g_t - 0.1*g_xx"]
    conditions = ["u = g on boundary", "u = g at t = 0"]
    define.g = "sin(9*x - 6*t)"
    domain = {{ x = [0, 1], t = [0, {}] }})toml",
                                                  span));
  const Options options{.tolerance = 1e-8, .threads = 1};
  Cost cost;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    Monitor monitor(options);
    const Outcome outcome = solve_auto(model, options, *make_cpu_device(1), monitor, Couplings::patches);
    cost.seconds = std::min(cost.seconds, monitor.seconds());
    const std::vector<Patch>& patches = outcome.modes[0].field.patches();
    cost.count = static_cast<double>(std::count_if(
        patches.begin(), patches.end(), [](const Patch& patch) { return patch.region.lo[0] == 0; }));
  }
  return cost;
}

/// One linear solve on an even mesh. The coefficient varies, so that no two patches can share their factors.
Cost solve_plane(int halvings) {
  using namespace least_squares;
  const Model model = model_from_text(R"toml(
    unknowns = ["u"]
    equations = ["laplace(u) - (1 + x + 2*y^2)*u = 1"]
    conditions = ["u = 0 on boundary"]
    domain = { x = [0, 1], y = [0, 1] })toml");
  const Options options{.threads = 1};
  Monitor monitor(options);
  Budget budget(options, monitor);
  Context context(model, budget, *make_cpu_device(1));
  const Operators operators(model);
  Mesh mesh = initial_mesh(model, model.domain.bounds(), context.base_degrees);
  for (int i = 0; i < 2 * halvings; ++i) mesh = split(model.domain, mesh, i % 2);
  const Discretisation space(context, {&operators}, mesh);
  const Residuals residuals = space.residuals(space.zero());
  const Linearisation linearisation(space, residuals, {1.0});
  linearisation.corrected(space.zero(), residuals);
  return {static_cast<double>(mesh.size()), monitor.seconds(), static_cast<double>(linearisation.bytes())};
}

}  // namespace

int main() {
  const Cost few = march(80, 3), many = march(800, 1);
  fmt::print("{:.0f} slabs: {:.3f} s; {:.0f} slabs: {:.3f} s\n", few.count, few.seconds, many.count,
             many.seconds);
  fmt::print("ten times the slabs cost {:.1f} times the time (target: at most 11)\n\n",
             10 * (many.seconds / many.count) / (few.seconds / few.count));

  std::vector<Cost> costs;
  for (int halvings = 3; halvings <= 6; ++halvings) {
    const Cost& cost = costs.emplace_back(solve_plane(halvings));
    fmt::print("{:5.0f} patches: {:7.3f} s, {:7.1f} MB of factors\n", cost.count, cost.seconds,
               cost.bytes / 1e6);
  }
  const Cost &first = costs.front(), &last = costs.back();
  const double growth = last.count / first.count;
  fmt::print("time grows as patches^{:.2f} (target: at most 1.5)\n",
             std::log(last.seconds / first.seconds) / std::log(growth));
  fmt::print("memory grows {:.2f} times as fast as patches log(patches) (target: at most 1)\n",
             last.bytes / first.bytes / (growth * std::log(last.count) / std::log(first.count)));
}
