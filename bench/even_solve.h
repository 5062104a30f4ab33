#pragma once

#include "bench/timing.h"
#include "io/problem_file.h"
#include "solve/discrete/weak/linear_solve.h"
#include "solve/drivers/weak/engine.h"

namespace jetspan::bench {

struct EvenSolve {
  double unknowns = 0, seconds = 0;
  std::vector<double> x;
  std::vector<Phase> profile;
};

/// One solve on an even mesh, with the making of its spaces.
inline EvenSolve even_solve(int dimension, int side, int threads, detail::Accelerator* accelerator = nullptr,
                            std::string_view more_terms = "") {
  using namespace detail;
  const Model model =
      model_from_text(fmt::format("unknowns = ['u']\nequations = ['laplace(u){} = (1 + x + y^2)*u - "
                                  "1']\nconditions = ['u = 0 on boundary']\n"
                                  "domain = {{ x = [0, 1], y = [0, 1]{} }}",
                                  more_terms, dimension == 3 ? ", z = [0, 1]" : ""));
  const Options options{.threads = threads};
  Monitor monitor(options);
  Budget budget(options, monitor, accelerator);
  weak::Engine engine(budget, model, {}, {});
  std::vector<Plane> planes;
  for (int axis = 0; axis < dimension; ++axis)
    for (int k = 1; k < side; ++k) planes.push_back({axis, static_cast<double>(k) / side});
  std::vector<weak::PlannedPatch> plan;
  for (const Brick& brick : weak::divide(engine.arrangement->bounds(), planes))
    plan.push_back({brick, dimension == 3 ? 5 : 8});
  EvenSolve cost;
  cost.seconds = seconds_of([&] {
    weak::System system(engine.discretiser, engine.realised(plan), {});
    system.linearise(system.zero());
    weak::LinearSolution solution = solve_linear(system, system.start_residual(), 1e-8);
    if (!(solution.error <= 1e-8)) std::abort();
    cost.x = std::move(solution.x);
    cost.unknowns = static_cast<double>(system.trace_count());
  });
  cost.profile = monitor.profile();
  return cost;
}

}  // namespace jetspan::bench
