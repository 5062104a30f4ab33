// Linearised and adjoint solves, against the tangents that fits of constants use.

#include "solve/solution/response.h"

#include "core/parameters.h"
#include "linalg/norm.h"
#include "solve/drivers/fields/values.h"
#include "solve/drivers/weak/forward_steps.h"
#include "solve/drivers/weak/steady.h"
#include "tests/support/weak_patches.h"

namespace jetspan::detail::weak {
namespace {

double distance(const Matrix& a, Matrix b) {
  add_multiple(-1, a, b);
  return norm(b.values()) / norm(a.values());
}

/// The problem has a field, and takes readings of every unknown at random places.
void check_response(const std::string& text, double tolerance) {
  INFO(text);
  const Model model = model_from_text(text).field_fit.at_level(0);
  Model plain = model;
  plain.field_fit = {};
  const int count = fitted_count(model);
  Random random(3);
  std::vector<Observations> places;
  for (int k = 0; k < model.unknown_count(); ++k)
    places.push_back({k, sample_interior(model.domain, 9, Sampling::halton, random)});
  plain.observations = places;
  Vector parameters = starts_of(model);
  std::vector<int> all;
  for (int j = 0; j < count; ++j) parameters[all.emplace_back(j)] += random.uniform(-0.03, 0.03);

  const Options options{.tolerance = tolerance, .threads = 1};
  Monitor monitor(options);
  Budget budget(options, monitor);
  const std::optional<Evolution> evolution = evolution_of(model);
  const auto solves = [&](const Model& own) {
    return evolution ? forward_steps(budget, own, *evolution) : forward_solves(budget, own);
  };
  const Result reference = solves(plain)(parameters, tolerance, all);
  REQUIRE(std::ssize(reference.tangents) == count);
  Matrix expected(count, point_count(places)), changes(count, count),
      weights(expected.cols(), expected.cols());
  for (int j = 0; j < count; ++j) {
    std::ranges::copy(at_observations(plain, reference.tangents[j], false), expected.row(j));
    changes(j, j) = 1;
  }
  for (Index i = 0; i < weights.rows(); ++i) weights(i, i) = 1;

  const ForwardSolve forward = solves(model);
  const Result result = forward(parameters, tolerance, all);
  REQUIRE(result.response);
  const Matrix tangents = result.response->tangents(places, changes);
  const Matrix gradients = transposed(result.response->gradients(places, weights, count));
  // The two take the states, and freeze the penalties, in different ways. The adjoint is the exact transpose.
  CHECK(distance(expected, tangents) < 30 * tolerance);
  CHECK(distance(tangents, gradients) < 3 * tolerance);
}

TEST_CASE("the adjoint of a steady problem gives the derivatives that its tangents do") {
  // A field in the flux, in a boundary value and in a boundary's load, on cut patches.
  check_response(R"toml(
    unknowns = ["u"]
    equations = ["-div(k*(1 + u^2)*grad(u)) + 3*u_x = c"]
    conditions = ["u = k*y/2 on d where x < 0", "u_n = -k*u on d where x >= 0"]
    shapes.d = { type = "disk", center = [0, 0], radius = 1 }
    domain.shape = "d"
    fit = { c = 1, k = { field = ["x", "y"], start = 1 } }
    data = [{ columns = ["x", "y", "u"], rows = [[0, 0, 1], [0.1, 0, 1]] }])toml",
                 1e-4);
  // A constraint, and a border.
  check_response(R"toml(
    unknowns = ["u", "v", "p"]
    equations = ["div(k*grad(u)) = p_x + y", "div(k*grad(v)) = p_y", "u_x + v_y = 0"]
    conditions = ["u = 0 on boundary", "v = 0 on boundary", "mean(p) = 0"]
    domain = { x = [0, 1], y = [0, 1] }
    fit.k = { field = ["x"], start = 1 }
    data = [{ columns = ["x", "y", "u"], rows = [[0.5, 0.5, 1]] }])toml",
                 1e-3);
}

TEST_CASE("the adjoint of a march gives the derivatives that its tangents do") {
  // Meshes that change, coefficients that do, and an unknown without a rate.
  check_response(R"toml(
    unknowns = ["u", "w"]
    equations = ["u_t + u*u_x = 0.03*diff(k*u_x, x) + w", "-w_xx = u"]
    conditions = ["u = 0 on boundary", "w = 0 at x = 0", "w_x = k - 1 at x = 1", "u = k*sin(pi*x) at t = 0"]
    domain = { x = [0, 1], t = [0, 0.6] }
    fit.k = { field = ["x"], start = 1 }
    data = [{ columns = ["x", "t", "u"], rows = [[0.5, 0.5, 1]] }])toml",
                 1e-5);
  // Second rates, and a boundary value that is a field of the time.
  check_response(R"toml(
    unknowns = ["u"]
    equations = ["k*u_tt + 0.3*u_t = u_xx"]
    conditions = ["u = t^4*g at x = 0", "u = 0 at x = 1", "u = 0 at t = 0", "u_t = k*sin(pi*x)^5 at t = 0"]
    domain = { x = [0, 1], t = [0, 1] }
    fit = { k = { field = ["x"], start = 1 }, g = { field = ["t"], start = 1 } }
    data = [{ columns = ["x", "t", "u"], rows = [[0.5, 0.5, 1]] }])toml",
                 1e-5);
}

}  // namespace
}  // namespace jetspan::detail::weak
