// How the cost of a field's derivatives grows with the number of its polynomials.

#include <ctime>
#include <numeric>

#include "bench/timing.h"
#include "core/parameters.h"
#include "core/sampling.h"
#include "io/problem_file.h"
#include "solve/drivers/fields/values.h"
#include "solve/drivers/weak/forward_steps.h"
#include "solve/drivers/weak/steady.h"
#include "solve/response/reading_jacobian.h"

namespace {

using namespace jetspan;
using namespace jetspan::detail;

constexpr double tolerance = 1e-4;
constexpr Index readings = 24;

double processor_seconds(const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// A solve with the derivatives of the readings, by adjoints or by a tangent for each polynomial.
double linearisation_seconds(Model model, bool by_adjoints) {
  Random random(1);
  model.observations = {
      {0, sample_interior(model.domain, readings, Sampling::halton, random), std::vector(readings, 0.0)}};
  const int count = fitted_count(model);
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  if (!by_adjoints) model.field_fit = {};
  const Options options{.tolerance = tolerance, .threads = 1};
  Monitor monitor(options);
  Budget budget(options, monitor);
  const std::optional<Evolution> evolution = evolution_of(model);
  const ForwardSolve forward =
      evolution ? weak::forward_steps(budget, model, *evolution) : weak::forward_solves(budget, model);
  return processor_seconds([&] {
    const Result result = forward(starts_of(model), tolerance, all);
    ReadingJacobian(model, {}, count).linearise(result, std::vector(readings, 1.0));
  });
}

bool measure(std::string_view name, const std::string& text) {
  const Model stated = model_from_text(text);
  std::vector<double> adjoint, forward;
  fmt::print("{}, {} readings\n  polynomials  adjoints  tangents\n", name, readings);
  for (int level = 1; level < FieldFit::levels; ++level) {
    const Model model = stated.field_fit.at_level(level);
    adjoint.push_back(linearisation_seconds(model, true));
    forward.push_back(linearisation_seconds(model, false));
    fmt::print("  {:11}  {:6.3f} s  {:6.3f} s\n", fitted_count(model), adjoint.back(), forward.back());
  }
  fmt::print("  growth with tangents: {:.3g}\n", forward.back() / forward.front());
  return bench::report_at_most("  growth with adjoints", adjoint.back() / adjoint.front(), 2);
}

}  // namespace

int main() {
  const bool steady = measure("A source in a cube", R"toml(
    unknowns = ["u"]
    equations = ["-laplace(u) = q"]
    conditions = ["u = 0 on boundary"]
    domain = { x = [0, 1], y = [0, 1], z = [0, 1] }
    fit.q = { field = ["x", "y", "z"], start = 1 }
    data = [{ columns = ["x", "y", "z", "u"], rows = [[0.5, 0.5, 0.5, 0]] }])toml");
  const bool in_time = measure("The conductivity of a plate that warms", R"toml(
    unknowns = ["u"]
    equations = ["u_t = div(k*grad(u)) + 10"]
    conditions = ["u = 0 on boundary", "u = 0 at t = 0"]
    domain = { x = [0, 1], y = [0, 1], t = [0, 0.2] }
    fit.k = { field = ["x", "y"], start = 1 }
    data = [{ columns = ["x", "y", "t", "u"], rows = [[0.5, 0.5, 0.1, 0]] }])toml");
  return steady && in_time ? 0 : 1;
}
