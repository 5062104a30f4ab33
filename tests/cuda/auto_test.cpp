#include <doctest/doctest.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "io/problem_file.h"
#include "solve/drivers/solve_auto.h"
#include "solve/drivers/trefftz/steady.h"
#include "tests/cuda/runtimes.h"

namespace jetspan::detail::gpu {
namespace {

using std::numbers::pi;

/// Solves with `auto`, and compares the first unknown with `exact` along a line between two points.
Summary check_solve(const char* text, double tolerance, const std::vector<double>& from,
                    const std::vector<double>& to, const std::function<double(const double*)>& exact,
                    Couplings couplings = Couplings::least_squares,
                    const std::shared_ptr<Runtime>& runtime = std::make_shared<Probe>(Path::fused)) {
  const Options options{.tolerance = tolerance, .threads = 1};
  Monitor monitor(options);
  const std::unique_ptr<Device> device = make_gpu_device(runtime);
  Outcome outcome = solve_auto(model_from_text(text), options, *device, monitor, couplings);
  CHECK(outcome.summary.status == Status::converged);

  constexpr int count = 41;
  Points points{static_cast<int>(from.size())};
  for (int i = 0; i < count; ++i)
    for (std::size_t axis = 0; axis < from.size(); ++axis)
      points.coordinates.push_back(std::lerp(from[axis], to[axis], (i + 0.4) / count));
  const Slot value;
  const Matrix values = outcome.modes[0].field.evaluate(points, {&value, 1});
  for (int i = 0; i < count; ++i)
    CHECK(std::abs(values(0, i) - exact(&points.coordinates[i * from.size()])) < 10 * tolerance);
  outcome.summary.profile = monitor.profile();
  return std::move(outcome.summary);
}

double sine(const double* x) { return std::sin(pi * x[0]); }

TEST_CASE("auto solves a smooth problem to rounding") {
  const char* text = R"toml(
    unknowns = ["u"]
    equations = ["u_xx = -pi^2*sin(pi*x)"]
    conditions = ["u = 0 on boundary"]
    domain = { x = [-1, 1] })toml";
  check_solve(text, 1e-13, {-1}, {1}, sine);
}

TEST_CASE("auto refines towards a layer") {
  const char* text = R"toml(
    unknowns = ["u"]
    equations = ["u_xx = 1e6*u"]
    conditions = ["u = exp(-1000*x) on boundary"]
    domain = { x = [0, 1] })toml";
  CHECK(check_solve(text, 1e-11, {0}, {0.01}, [](const double* x) {
          return std::exp(-1000 * x[0]);
        }).patches > 3);
}

TEST_CASE("auto solves on patches that the boundary cuts") {
  const char* text = R"toml(
    unknowns = ["u"]
    equations = ["laplace(u) = 0"]
    conditions = ["u = log((x - 1.3)^2 + y^2) on boundary"]
    domain.shape = "plate"
    shapes.plate = { type = "disk", center = [0, 0], radius = 1 })toml";
  const auto exact = [](const double* p) { return std::log(std::pow(p[0] - 1.3, 2) + p[1] * p[1]); };
  CHECK(check_solve(text, 1e-4, {-0.9, -0.3}, {0.9, 0.3}, exact).patches > 1);
}

TEST_CASE("auto marches a nonlinear problem") {
  const char* text = R"toml(
    unknowns = ["u"]
    equations = ["u_t + u^3 = pi*cos(pi*t) + sin(pi*t)^3"]
    conditions = ["u = 0 at t = 0"]
    domain = { t = [0, 20] })toml";
  CHECK(check_solve(text, 1e-9, {0}, {20}, sine).patches > 3);
}

TEST_CASE("auto solves a periodic problem that its mean fixes") {
  const char* text = R"toml(
    unknowns = ["u"]
    equations = ["u_xx = -pi^2*sin(pi*x)"]
    conditions = ["periodic x", "mean(u) = 0"]
    domain = { x = [-12, 12] })toml";
  CHECK(check_solve(text, 1e-9, {-12}, {12}, sine).patches > 1);
}

TEST_CASE("auto fits a constant") {
  const char* text = R"toml(
    unknowns = ["u"]
    equations = ["u_xx = -k*sin(pi*x)"]
    conditions = ["u = 0 on boundary"]
    domain = { x = [-9, 9] }
    fit = { k = 5 }
    data = [{ columns = ["x", "u"], rows = [[0.5, 1], [-0.5, -1]] }])toml";
  CHECK(check_solve(text, 1e-9, {-9}, {9}, sine).fitted.at(0).value ==
        doctest::Approx(pi * pi).epsilon(1e-8));
}

bool has_phase(const Summary& summary, std::string_view name) {
  return std::ranges::count(summary.profile, name, &Phase::name) > 0;
}

constexpr const char* graded_square = R"toml(
  unknowns = ["u"]
  equations = ["div((1 + x)*grad(u)) = exp(x)*sin(y)"]
  conditions = ["u = exp(x)*sin(y) on boundary"]
  domain = { x = [0, 1], y = [0, 4] })toml";
double harmonic(const double* p) { return std::exp(p[0]) * std::sin(p[1]); }

TEST_CASE("weak patches have their leaves and fronts on the card, unless those are small or it is full") {
  const auto probe = std::make_shared<Probe>(Path::fused);
  bool is_on_card = false;
  SUBCASE("large") { is_on_card = true; }
  SUBCASE("small") { probe->least_flops = 1e9; }
  SUBCASE("full") { probe->is_full = true; }
  const Summary summary = check_solve(graded_square, 1e-6, {0, 0}, {1, 4}, harmonic, Couplings::all, probe);
  CHECK(summary.coupling == "weak");
  CHECK(has_phase(summary, "leaves and fronts, on the card") == is_on_card);
  CHECK((probe->calls["GatherFronts"] > 0) == is_on_card);
  if (!is_on_card) CHECK(has_phase(summary, "fronts, on the host"));
}

TEST_CASE("weak patches step through time on the card") {
  const char* text = R"toml(
    unknowns = ["u"]
    equations = ["u_t + u_x = laplace(u) + pi*exp(-2*pi^2*t)*cos(pi*x)*sin(pi*y)"]
    conditions = ["u = 0 on boundary", "u = sin(pi*x)*sin(pi*y) at t = 0"]
    domain = { x = [0, 2], y = [0, 1], t = [0, 0.1] })toml";
  const auto exact = [](const double* p) { return std::exp(-2 * pi * pi * p[2]) * sine(p) * sine(p + 1); };
  CHECK(has_phase(check_solve(text, 1e-3, {0, 0, 0}, {2, 1, 0.1}, exact, Couplings::all),
                  "leaves and fronts, on the card"));
}

TEST_CASE("the equation's own layer has its QR on the card") {
  const char* text = R"toml(
    unknowns = ["u"]
    equations = ["laplace(u) = 0"]
    conditions = ["u = exp(x)*sin(y) on boundary"]
    domain.shape = "plate"
    shapes.plate = { type = "disk", center = [0, 0], radius = 1 })toml";
  const Summary summary = check_solve(text, 1e-9, {-0.9, -0.3}, {0.9, 0.3}, harmonic, Couplings::all);
  CHECK(summary.basis == trefftz::basis_name);
  CHECK(has_phase(summary, "ridge QR, on the card"));
}

TEST_CASE("the learned layer trains with its rows and QR on the card") {
  const char* text = R"toml(
    unknowns = ["u"]
    equations = ["laplace(u) = -5*sin(x1 + x2 + x3 + x4 + x5)"]
    conditions = ["u = sin(x1 + x2 + x3 + x4 + x5) on boundary"]
    domain = { x1 = [0, 1], x2 = [0, 1], x3 = [0, 1], x4 = [0, 1], x5 = [0, 1] })toml";
  const auto exact = [](const double* p) { return std::sin(std::reduce(p, p + 5)); };
  const Summary summary = check_solve(text, 1e-6, {0, 0, 1, 0, 0}, {1, 1, 0, 1, 1}, exact, Couplings::all);
  CHECK(summary.basis == "learned layer");
  CHECK(has_phase(summary, "rows and ridge QR, on the card"));
}

TEST_CASE("least squares that outgrows the card ends with its best solution") {
  const char* text = R"toml(
    unknowns = ["u"]
    equations = ["u_xx = 1e6*u"]
    conditions = ["u = exp(-1000*x) on boundary"]
    domain = { x = [0, 1] })toml";
  struct Cramped final : ForwardingRuntime {
    using ForwardingRuntime::ForwardingRuntime;
    void* allocate(std::size_t bytes) override {
      if (bytes > 150'000) throw OutOfMemory("the GPU has too little free memory");
      return ForwardingRuntime::allocate(bytes);
    }
  };
  const Options options{.tolerance = 1e-11, .threads = 1};
  Monitor monitor(options);
  const Outcome outcome = solve_auto(model_from_text(text), options,
                                     *make_gpu_device(std::make_shared<Cramped>(runtime_under_test())),
                                     monitor, Couplings::least_squares);
  CHECK(outcome.summary.status == Status::not_converged);
  CHECK(outcome.summary.message.find("the card's free memory") != std::string::npos);
  CHECK(outcome.modes.size() == 1);
}

}  // namespace
}  // namespace jetspan::detail::gpu
