// The papers' methods from a problem's text to its error, with small networks.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/random.h"
#include "jetspan/errors.h"
#include "jetspan/problem.h"

namespace jetspan {
namespace {

const std::string heat = R"toml(
unknowns = ["u"]
equations = ["u_t = u_xx"]
conditions = ["u = sin(x) at t = 0", "u = 0 at x = 0", "u_n = cos(1)*exp(-t) at x = 1"]
domain = { x = [0, 1], t = [0, 1] }
exact = { u = "sin(x)*exp(-t)" }
)toml";

const std::string periodic_system = R"toml(
unknowns = ["u", "v"]
equations = ["u_t = v_x", "v_t = u_x"]
conditions = ["u = cos(x) at t = 0", "v = 0 at t = 0", "periodic x"]
domain = { x = ["-pi", "pi"], t = [0, 1] }
exact = { u = "cos(x)*cos(t)", v = "-sin(x)*sin(t)" }
)toml";

const std::string logarithm = R"toml(
unknowns = ["u"]
equations = ["u_x = u*log(u)"]
conditions = ["u = exp(1) at x = 0"]
domain = { x = [0, 0.5] }
exact = { u = "exp(exp(x))" }
)toml";

/// `settings` is the inside of an inline table.
Solution run(const std::string& problem, const std::string& method, const std::string& settings = "",
             int threads = 1) {
  const Problem stated = Problem::from_text(fmt::format("{}solver = {{ method = \"{}\"{}{} }}\n", problem,
                                                        method, settings.empty() ? "" : ", ", settings));
  Options options = stated.options();
  options.threads = threads;
  return solve(stated, options);
}

double error(const Solution& solution) { return solution.summary().error.value_or(TrueError{NAN}).l2; }

bool has_note(const Solution& solution, std::string_view part) {
  const std::vector<std::string>& notes = solution.summary().notes;
  return std::any_of(notes.begin(), notes.end(),
                     [&](const std::string& note) { return note.find(part) != std::string::npos; });
}

std::string refusal(const std::string& problem, const std::string& method, const std::string& settings = "") {
  try {
    run(problem, method, settings);
  } catch (const InputError& refused) {
    return refused.what();
  }
  return "nothing was refused";
}

const std::string small_basis = "basis_size = 150, hidden = [30], adam_steps = 20";
const std::string small_network =
    "hidden = [8, 8], points = 150, boundary_points = 30, initial_points = 15, adam_steps = 50";

// The bounds leave room for another compiler's rounding to steer the training elsewhere.

TEST_CASE("the least-squares methods solve a linear problem almost to rounding") {
  for (const auto& [method, settings] :
       std::vector<std::pair<std::string, std::string>>{{"basis", small_basis},
                                                        {"elm", "basis_size = 150"},
                                                        {"pielm", "basis_size = 150, adam_steps = 20"}}) {
    const std::string name = method;  // Clang 14 cannot capture a structured binding.
    CAPTURE(name);
    const Solution solution = run(heat, method, settings);
    CHECK(solution.summary().status == Status::finished);
    CHECK(solution.summary().steps == (method == "elm" ? 0 : 20));
    CHECK(error(solution) < 1e-11);
    CHECK(solution.summary().residual < 1e-10);
  }
}

TEST_CASE("the trained methods reach a few digits, and Levenberg-Marquardt several more") {
  for (const std::string method : {"pinn", "lbpinn", "rbf"}) {
    CAPTURE(method);
    const Solution trained = run(heat, method, small_network + ", lbfgs_steps = 1200");
    CHECK(error(trained) < 3e-3);
    CHECK(trained.summary().steps == 1250);
    const std::vector<double>& history = trained.summary().loss_history;
    REQUIRE(history.size() > 500);
    CHECK(history.size() <= 1000);
    CHECK(history.back() < history.front());
    CHECK(error(run(heat, method, small_network + ", lbfgs_steps = 100, lm_steps = 100")) < 2e-5);
  }
}

TEST_CASE("Levenberg-Marquardt needs no other setting to reach the digits that J'J would lose") {
  const double found =
      error(run(heat, "pinn", "hidden = [10, 10], points = 200, adam_steps = 100, lm_steps = 150"));
  CHECK(found < 1e-8);
}

TEST_CASE("every radial function, activation and sampling trains") {
  for (const std::string choice : {"rbf = \"imq\", imq_power = 2", "rbf = \"markoff\", centers = [2, 2]",
                                   "learn_rbf = true, centers = 2", "activation = \"swish\"",
                                   "activation = \"sigmoid\"", "activation = \"cos\"", "sampling = \"grid\"",
                                   "sampling = \"random\", loss_weights = [1, 5, 5, 1]"}) {
    CAPTURE(choice);
    CHECK(error(run(heat, "rbf", small_network + ", lbfgs_steps = 200, lm_steps = 30, " + choice)) < 2e-2);
  }
}

TEST_CASE("learned weights do not run away on a term that can be met exactly") {
  const std::string line = R"toml(
unknowns = ["u"]
equations = ["u_xx = -pi^2*sin(pi*x)"]
conditions = ["u = 0 on boundary"]
domain = { x = [-1, 1] }
exact = { u = "sin(pi*x)" }
)toml";
  CHECK(error(run(line, "lbpinn", "hidden = [8, 8], points = 40, adam_steps = 60, lbfgs_steps = 600")) <
        2e-3);
}

TEST_CASE("a periodic system is solved") {
  CHECK(error(run(periodic_system, "elm", "basis_size = 200")) < 1e-9);
  CHECK(error(run(periodic_system, "rbf", small_network + ", lbfgs_steps = 100, lm_steps = 80")) < 2e-3);
}

TEST_CASE("fourth derivatives are solved for") {
  const std::string plate = R"toml(
unknowns = ["u"]
equations = ["u_xxxx + 2*u_xxyy + u_yyyy = 25*g"]
conditions = ["u = g on boundary", "u_n = g_n on boundary"]
define = { g = "sin(x + 2*y)" }
domain = { x = [0, 1], y = [0, 1] }
exact = { u = "g" }
)toml";
  CHECK(error(run(plate, "basis", small_basis)) < 1e-9);
}

TEST_CASE("the first layer's scale is raised for a solution that oscillates, unless it is set") {
  const std::string waves = R"toml(
unknowns = ["u"]
equations = ["u_xx = -3600*sin(60*x)"]
conditions = ["u = sin(60*x) on boundary"]
domain = { x = [0, 1] }
exact = { u = "sin(60*x)" }
)toml";
  const Solution raised = run(waves, "basis", small_basis),
                 fixed = run(waves, "basis", small_basis + ", first_layer_scale = 1");
  CHECK(error(raised) < 1e-9);
  CHECK(has_note(raised, "first_layer_scale"));
  CHECK(error(fixed) > 0.1);
  CHECK(fixed.summary().residual > 0.01);
}

TEST_CASE("a guess picks the branch of a nonlinear problem") {
  // Bratu's problem has u(1/2) = 2 log cosh(theta / 4) for both roots of theta = sqrt(2) cosh(theta / 4).
  const std::string bratu = R"toml(
unknowns = ["u"]
equations = ["u_xx + exp(u) = 0"]
conditions = ["u = 0 on boundary"]
domain = { x = [0, 1] }
)toml";
  const std::string guessed = bratu + "guess = { u = \"4*sin(pi*x)\" }\n";
  double low = 1, high = 10;
  for (int k = 0; k < 200; ++k) {
    low = std::sqrt(2.0) * std::cosh(low / 4);
    high = 4 * std::acosh(high / std::sqrt(2.0));
  }
  const auto peak = [](double theta) { return doctest::Approx(2 * std::log(std::cosh(theta / 4))); };
  CHECK(run(bratu, "basis", small_basis).value("u", {0.5}) == peak(low).epsilon(1e-11));
  CHECK(run(guessed, "basis", small_basis).value("u", {0.5}) == peak(high).epsilon(1e-9));
  // Training carries about one in fifty networks of 8 x 8 over to the other branch, as rounding decides.
  const std::string larger = "hidden = [20, 20, 20], points = 150, boundary_points = 30, adam_steps = 50";
  CHECK(run(guessed, "pinn", larger + ", lbfgs_steps = 100, lm_steps = 60").value("u", {0.5}) ==
        peak(high).epsilon(1e-4));
}

TEST_CASE("an equation that is not finite at a random network starts from its conditions") {
  CHECK(error(run(logarithm, "elm", "basis_size = 60")) < 1e-11);
  CHECK(error(run(logarithm, "basis", small_basis)) < 1e-11);
  CHECK(error(run(logarithm, "pinn", small_network + ", lbfgs_steps = 100, lm_steps = 60")) < 1e-4);
}

TEST_CASE("a mean fixes the level, and a free level is set to zero") {
  const std::string neumann = R"toml(
unknowns = ["u"]
equations = ["u_xx = -cos(x)"]
domain = { x = [0, "pi"] }
)toml";
  const std::string with_integral =
      neumann +
      "conditions = [\"u_x = 0 on boundary\", \"integral(u) = 2*pi\"]\nexact = { u = \"2 + cos(x)\" }\n";
  CHECK(error(run(with_integral, "elm", "basis_size = 60")) < 1e-12);
  CHECK(error(run(with_integral, "pinn", small_network + ", lbfgs_steps = 100, lm_steps = 60")) < 1e-5);
  const Solution free = run(neumann + "conditions = [\"u_x = 0 on boundary\"]\nexact = { u = \"cos(x)\" }\n",
                            "elm", "basis_size = 60");
  CHECK(error(free) < 1e-12);
  CHECK(has_note(free, "mean(u) = 0"));
}

TEST_CASE("a constant is fitted to noisy data, with the standard error of the plain regression") {
  // u = A x (1 - x), so A is a regression through the origin.
  detail::Random random(4);
  std::string rows;
  double moment = 0, square = 0;
  for (int i = 1; i < 20; ++i) {
    const double x = i / 20.0, shape = x * (1 - x), reading = 3 * shape + random.uniform(-0.02, 0.02);
    rows += fmt::format("[{}, {}, 0.01],", x, reading);
    moment += shape * reading;
    square += shape * shape;
  }
  const std::string problem = R"toml(
unknowns = ["u"]
equations = ["u_xx = -2*A"]
conditions = ["u = 0 on boundary"]
domain = { x = [0, 1] }
fit = { A = 1 }
)toml" + fmt::format("data = [{{ columns = [\"x\", \"u\", \"sigma\"], rows = [{}] }}]\n", rows);
  const FittedConstant exact = run(problem, "elm", "basis_size = 40").summary().fitted.at(0);
  CHECK(exact.value == doctest::Approx(moment / square).epsilon(1e-6));
  CHECK(exact.standard_error == doctest::Approx(0.01 / std::sqrt(square)).epsilon(1e-4));
  const FittedConstant trained =
      run(problem, "pinn", small_network + ", lbfgs_steps = 100, lm_steps = 40").summary().fitted.at(0);
  CHECK(trained.value == doctest::Approx(3).epsilon(0.03));
}

TEST_CASE("the same seed and thread count give the same bits") {
  for (const auto& [method, settings] : std::vector<std::pair<std::string, std::string>>{
           {"basis", small_basis},
           {"rbf", small_network + ", lbfgs_steps = 60, lm_steps = 8, resample_every = 20"}}) {
    const auto value = [&, &method = method](const std::string& all) {
      return run(heat, method, all, 2).value("u", {0.3, 0.7});
    };
    const double first = value(settings);
    CHECK(value(settings) == first);
    if (method == "rbf") CHECK(value(settings + ", seed = 2") != first);
  }
}

TEST_CASE("redrawing mends a fit that holds only at its own points") {
  const std::string settings =
      "hidden = [8, 8], points = 6, adam_steps = 0, lbfgs_steps = 0, lm_steps = 100, resample_every = ";
  CHECK(run(heat, "pinn", settings + "25").summary().residual <
        0.2 * run(heat, "pinn", settings + "0").summary().residual);
}

TEST_CASE("a solve that is cut short still does its least squares") {
  const Problem problem = Problem::from_text(heat);
  Options options{.method = Method::basis,
                  .threads = 1,
                  .max_seconds = 1e-9,
                  .network = {.hidden = {{30}}, .basis_size = 150}};
  const Solution timed = solve(problem, options);
  CHECK(timed.summary().cut_short);
  CHECK(timed.summary().steps == 0);
  CHECK(timed.summary().message.find("cut short") != std::string::npos);
  CHECK(error(timed) < 1e-6);

  int calls = 0;
  const Solution cancelled =
      solve(problem, {.method = Method::pinn, .threads = 1, .network = {.points = 50}, .cancelled = [&] {
                        return ++calls > 2;
                      }});
  CHECK(cancelled.summary().cut_short);
  CHECK(cancelled.summary().steps < 1000);
}

TEST_CASE("a diverging Adam leaves a finite network and a note") {
  const Solution solution = run(logarithm, "pinn", small_network + ", learning_rate = 10, lbfgs_steps = 0");
  CHECK(has_note(solution, "learning_rate"));
  CHECK(std::isfinite(solution.summary().residual));
}

TEST_CASE("what these methods cannot solve is refused by name") {
  const std::string line =
      "unknowns = [\"u\"]\nconditions = [\"u = 0 on boundary\"]\ndomain = { x = [0, 1] }\n";
  const auto says = [](const std::string& message, std::string_view part) {
    return message.find(part) != std::string::npos;
  };
  CHECK(says(refusal(line + "equations = [\"-u_xx = E*u\"]\neigen = { value = \"E\", count = 1 }\n", "basis"),
             "eigenproblem"));
  CHECK(says(refusal(line + "equations = [\"-u_xx = delta(x - 0.5)\"]\n", "pinn"), "point load"));
  const std::string not_finite = refusal(line + "equations = [\"u_xx = sqrt(x - 0.5)\"]\n", "rbf");
  CHECK(says(not_finite, "problem:4:"));
  CHECK(says(not_finite, "finite"));
  CHECK(says(refusal(line + "equations = [\"u_xx = log(u - 5)\"]\n", "elm", "basis_size = 20"), "[guess]"));
  CHECK(says(refusal(heat, "rbf", "centers = [3, 3, 3]"), "centers"));
  CHECK(says(refusal(heat, "pinn", "hidden = [20000, 20000]"), "parameters"));
  CHECK(says(refusal(heat, "pinn", "hidden = [4000, 4000], points = 100000, lm_steps = 1"), "lm_steps"));
  CHECK(has_note(run(heat, "elm", "basis_size = 20, shape = 2"), "solver.shape has no effect"));
}

}  // namespace
}  // namespace jetspan
