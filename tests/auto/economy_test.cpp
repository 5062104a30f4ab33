// Where `auto` does less than the plain method would, it must still be right.

#include "solve/discrete/least_squares/face_points.h"
#include "tests/auto/solved.h"

using namespace jetspan;
using namespace jetspan::detail;
using namespace jetspan::detail::least_squares;

namespace {

/// Whether the face between the left and right halves of [0, 2] x [0, height] gets fewer points.
bool is_damped(const std::string& equation, double height = 1) {
  const Model model =
      model_from_text("unknowns = ['u']\nequations = ['" + equation +
                      "']\nconditions = ['u = 0 on boundary']\n[domain]\nx = [0, 2]\ny = [0, " +
                      std::to_string(height) + "]");
  const Operators operators(model);
  const Mesh mesh = split(model.domain, initial_mesh(model, model.domain.bounds(), {12, 12}), 0);
  const Face face = find_faces(model, mesh).at(0);
  const Points all = face_points(model.domain, mesh, face, 0);
  return face_points(model.domain, mesh, face, damped_axes({&operators}, mesh, face, all)).size() <
         all.size();
}

double factorising_flops(const Monitor& monitor) {
  double flops = 0;
  for (const Phase& phase : monitor.profile()) flops += phase.name.starts_with("factorise") ? phase.flops : 0;
  return flops;
}

}  // namespace

TEST_CASE("a face gets fewer points only where the equation damps ripples along it") {
  CHECK(is_damped("laplace(u) = 1"));
  CHECK(is_damped("laplace(laplace(u)) = 1"));
  CHECK(is_damped("u_xx + 100*u_yy = 1", 10));
  CHECK_FALSE(is_damped("laplace(u) = 1", 10));
  CHECK_FALSE(is_damped("u_xx - u_yy = 1"));
  CHECK_FALSE(is_damped("u_xx + (y - 0.5)*u_yy = 1"));
  CHECK_FALSE(is_damped("u_x - 1e-3*laplace(u) = 1"));
  CHECK_FALSE(is_damped("laplace(u) + u*u_x = 1"));
}

TEST_CASE("a march repeats a slab's factors while the coefficients stay the same") {
  const auto flops_of = [](const std::string& diffusivity) {
    const Model model = model_from_text(
        "unknowns = ['u']\nequations = ['u_t - d*u_xx = g_t - d*g_xx']\n"
        "conditions = ['u = g on boundary', 'u = g at t = 0']\n"
        "domain = { x = [0, 1], t = [0, 40] }\n[define]\ng = 'sin(9*x - 6*t)'\nd = '" +
        diffusivity + "'");
    const Options options{.tolerance = 1e-8, .threads = 1};
    Monitor monitor(options);
    const Outcome outcome =
        solve_auto(model, options, *make_cpu_device(1), monitor, Couplings::least_squares);
    CHECK(outcome.summary.status == Status::converged);
    const Slot value;
    CHECK(std::abs(outcome.modes[0].field.evaluate({2, {0.3, 39}}, {&value, 1})(0, 0) - std::sin(2.7 - 234)) <
          3e-8);
    return factorising_flops(monitor);
  };
  CHECK(flops_of("0.1") < 0.5 * flops_of("0.1 + 1e-6*t"));
}

TEST_CASE("a smooth solid takes one patch of sines, even at a loose tolerance") {
  const AutoRun run(model_from_text(R"toml(
    unknowns = ["u"]
    equations = ["-laplace(u) = 3*pi^2*sin(pi*x)*sin(pi*y)*sin(pi*z)"]
    conditions = ["u = 0 on boundary"]
    domain = { x = [0, 1], y = [0, 1], z = [0, 1] })toml"),
                    {.tolerance = 1e-3}, Couplings::least_squares);
  CHECK(run.summary.status == Status::converged);
  CHECK(run.summary.patches == 1);
  CHECK(run.at({0.5, 0.5, 0.25}) == doctest::Approx(std::sqrt(0.5)).epsilon(1e-3));
}
