// Weak patches on parts with many holes, and how their time grows with the size of the faces' system.

#include <sys/resource.h>

#include "bench/even_solve.h"
#include "core/random.h"
#include "device/cpu/cpu_device.h"
#include "io/problem_file.h"
#include "solve/drivers/solve_auto.h"

using namespace jetspan;
using namespace jetspan::detail;
using namespace jetspan::bench;

namespace {

/// Holes of uneven places and sizes in a grid of unit cells, cooled through their walls.
Model perforated(int columns, int rows, bool is_solid) {
  Random random(1);
  std::string shapes = fmt::format("body = {{ type = 'box', min = [0, 0{0}], max = [{2}, {3}{1}] }}\n",
                                   is_solid ? ", 0" : "", is_solid ? ", 1" : "", columns, rows);
  std::string shape = "body", holes;
  for (int k = 0; k < columns * rows; ++k) {
    const auto [row, column] = std::div(k, columns);
    const double x = column + random.uniform(0.4, 0.6), y = row + random.uniform(0.4, 0.6);
    const double radius = random.uniform(0.15, 0.3);
    shapes +=
        fmt::format("h{} = {{ radius = {}, ", k, radius) +
        (is_solid ? fmt::format("type = 'cylinder', from = [{0}, {1}, -1], to = [{0}, {1}, 2] }}\n", x, y)
                  : fmt::format("type = 'disk', center = [{}, {}] }}\n", x, y));
    shape += fmt::format(" - h{}", k);
    holes += fmt::format("{}h{}", k > 0 ? ", " : "", k);
  }
  return model_from_text(
      fmt::format("unknowns = ['T']\nequations = ['-laplace(T) = 1']\nconditions = ['T_n + 0.5*T = 0 on "
                  "body', 'T_n + 5*T = 0 on {}']\n"
                  "domain.shape = '{}'\n[shapes]\n{}",
                  holes, shape, shapes));
}

bool solves_in(std::string_view what, const Model& model, double tolerance, double limit) {
  const Options options{.tolerance = tolerance, .threads = 2};
  Monitor monitor(options);
  const Summary summary =
      solve_auto(model, options, *make_cpu_device(2), monitor, Couplings::patches).summary;
  return report_at_most(
      fmt::format("Seconds for {} to {:g}, on {} patches", what, tolerance, summary.patches),
      summary.status == Status::converged ? monitor.seconds() : INFINITY, limit);
}

double power(const EvenSolve& small, const EvenSolve& large) {
  return std::log(large.seconds / small.seconds) / std::log(large.unknowns / small.unknowns);
}

}  // namespace

int main() {
  bool met = solves_in("a plate with 100 holes", perforated(10, 10, false), 1e-6, 2);
  met &= solves_in("a block with 20 bores", perforated(5, 4, true), 1e-3, 20);

  const EvenSolve large = even_solve(3, 17, 2);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  met &= report_at_most(fmt::format("Seconds for {} face unknowns in a solid", large.unknowns), large.seconds,
                        60);
  met &= report_at_most("Gigabytes, at the peak", 1.024e-6 * static_cast<double>(usage.ru_maxrss), 6);
  met &= report_at_most("Power of the unknowns that time grows with, in a solid",
                        power(even_solve(3, 8, 2), large), 2);
  met &= report_at_most("The same in a plane", power(even_solve(2, 32, 2), even_solve(2, 128, 2)), 1.5);
  const std::vector<double> seconds =
      best_seconds({[] { even_solve(3, 12, 1); }, [] { even_solve(3, 12, 2); }}, 2);
  met &= report_at_least("Time on one thread over that on two", seconds[0] / seconds[1], 1.7);
  return met ? 0 : 1;
}
