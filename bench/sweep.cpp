// What a sweep costs beside one solve, and a long table beside a formula.

#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "jetspan/jetspan.h"

namespace {

using jetspan::Problem;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void time_sweep(const std::string& outputs) {
  const Problem cable = Problem::from_text(R"toml(
    unknowns = ["V"]
    equations = ["div(if(inside(sleeve), k, 1)*grad(V)) = 0"]
    conditions = ["V = 1 on core", "V = 0 on screen"]
    define.k = 4
    domain.shape = "screen - core"
    shapes.screen = { type = "disk", center = [0, 0], radius = 4 }
    shapes.sleeve = { type = "disk", center = [0, 0], radius = 2 }
    shapes.core = { type = "disk", center = [0, 0], radius = 1 }
    outputs.capacitance = "integral(k*V_n on core)"
  )toml" + outputs);
  jetspan::SweptValue swept{"k", {}};
  for (int row = 0; row < 100; ++row) swept.values.push_back(1 + row / 11.0);
  const double one = seconds_of([&] { solve(cable); }), all = seconds_of([&] { sweep(cable, {swept}, {}); });
  fmt::print("100 values{}: {:.1f} s (target: 1), or {:.0f} times one solve (target: at most 60)\n",
             outputs.empty() ? "" : ", with the peak field", all, all / one);
}

double time_source(bool is_table) {
  Problem problem = Problem::from_text(
      "unknowns = 'u'\nconditions = 'u = 0 on boundary'\ndomain = { x = [0, 1], y = [0, 1] }");
  std::vector<std::vector<double>> rows;
  for (int row = 0; row < 10000; ++row) rows.push_back({row / 9999.0, std::sin(7 * row / 9999.0)});
  if (is_table) problem.table("f", rows);
  problem.equation(is_table ? "laplace(u) = f(x)" : "laplace(u) = sin(7*x)");
  return seconds_of([&] { solve(problem); });
}

}  // namespace

int main() {
  time_sweep("");
  time_sweep("outputs.peak = 'maximum(norm(grad(V)))'");
  fmt::print("a table of 10,000 rows over its formula: {:.1f}\n", time_source(true) / time_source(false));
}
