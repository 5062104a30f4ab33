// How the time and the working memory of steps in time grow with the span.

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>

#include "jetspan/jetspan.h"

namespace {

struct Cost {
  double seconds = 0, working_bytes = 0;
};

double heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

/// A source that circles on a plate which radiates, and so is as hard at every time.
Cost march(int turns) {
  const jetspan::Problem problem = jetspan::Problem::from_text(fmt::format(R"toml(
    unknowns = ["u"]
    equations = ["u_t = laplace(u) - u^3 + 30*exp(-10*((x - cos(t)/2)^2 + (y - sin(t)/2)^2))"]
    conditions = ["u = 0 on boundary", "u = 0 at t = 0"]
    domain = {{ x = [-1, 1], y = [-1, 1], t = [0, "{}*2*pi"] }})toml",
                                                                           turns));
  double peak = 0;
  jetspan::Options options{.tolerance = 1e-4, .threads = 1};
  options.on_progress = [&](const jetspan::Progress&) { peak = std::max(peak, heap_bytes()); };
  const jetspan::Solution solution = jetspan::solve(problem, options);
  return {solution.summary().seconds, peak - heap_bytes()};
}

}  // namespace

int main() {
  const Cost few = march(3), many = march(30);
  fmt::print("3 turns: {:.2f} s; 30 turns: {:.2f} s, or {:.1f} times as long (target: at most 11)\n",
             few.seconds, many.seconds, many.seconds / few.seconds);
  fmt::print("memory beyond the solution: {:.1f} MB, and {:.1f} MB (target: no growth)\n",
             few.working_bytes / 1e6, many.working_bytes / 1e6);
}
