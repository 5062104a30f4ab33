#include "core/problem/evolution.h"
#include "core/random.h"
#include "linalg/columns.h"
#include "linalg/product.h"
#include "solve/time/radau.h"
#include "tests/auto/solved.h"

using namespace jetspan;
using namespace jetspan::detail;

namespace {

const std::string square_in_time = "x = [0, 1]\ny = [0, 1]\nt = [0, 0.2]";

void check_stepped(const AutoRun& run, const std::vector<double>& point, double value, double error = 1e-5) {
  CHECK(run.summary.coupling == "weak");
  check_value(run, point, value, error);
}

double slot_at(const AutoRun& run, std::vector<double> point, Slot slot) {
  const int dimension = static_cast<int>(point.size());
  return run.modes[0].field.evaluate({dimension, std::move(point)}, {&slot, 1})(0, 0);
}

}  // namespace

TEST_CASE("Radau's method is of order 2s - 1, and its combinations decouple the stages") {
  for (int stages = 2; stages <= Radau::most_stages; ++stages) {
    const Radau radau(stages);
    // For u' = z u from 1, the stages less the start solve (rates - z) d = z.
    const auto error = [&](double z) {
      Matrix columns(radau.to_columns.rows(), 1), changes(stages, 1);
      for (Index k = 0; k < columns.rows(); ++k)
        for (int i = 0; i < stages; ++i) columns(k, 0) += radau.to_columns(k, i) * z;
      for (Index k = 0; k < std::ssize(radau.shifts); ++k) {
        const std::complex<double> solved =
            std::complex(columns(2 * k, 0), columns(2 * k + 1, 0)) / (radau.shifts[k] - z);
        columns(2 * k, 0) = solved.real();
        columns(2 * k + 1, 0) = solved.imag();
      }
      multiply(radau.from_columns, columns, changes);
      return std::abs(1 + changes(stages - 1, 0) - std::exp(z));
    };
    if (stages < 5) CHECK(std::log2(error(-0.4) / error(-0.2)) == doctest::Approx(2 * stages).epsilon(0.1));
    if (stages > 4) CHECK(error(-0.5) < 2e-10);
    CHECK(error(-1e9) < 1e-7);
  }
}

TEST_CASE("substitution for several sides undoes plain products") {
  Random random(3);
  for (const Index size : {1, 3, 4, 9, 16, 23})
    for (const int width : {1, 4, 8}) {
      Matrix a(size, size), upper(size, size), x(size, width);
      for (Matrix* matrix : {&a, &x})
        for (double& entry : matrix->values()) entry = random.uniform(-1, 1);
      for (Index i = 0; i < size; ++i) {
        a(i, i) += 4;
        std::copy_n(a.row(i) + i, size - i, upper.row(i) + i);
      }
      Matrix solved = product(transposed(upper), product(upper, x)), rest = product(a, x);
      Matrix packed = solved;
      substitute_forward(a, solved.row(0), width);
      substitute_back(a, solved.row(0), width);
      substitute_forward(PackedTriangle(a), packed.row(0), width);
      substitute_back(PackedTriangle(a), packed.row(0), width);
      CHECK(std::ranges::equal(packed.values(), solved.values()));
      add_multiple(-1, x, solved);
      multiply_tn(a, x, rest, Update::add);
      subtract_product(a, x.row(0), rest.row(0), width);
      subtract_transposed_product(a, x.row(0), rest.row(0), width);
      for (const Matrix* miss : {&solved, &rest})
        CHECK(std::ranges::all_of(miss->values(), [](double entry) { return std::abs(entry) < 1e-13; }));
    }
}

TEST_CASE("only a problem with just its initial values is an evolution") {
  const auto is_one = [](const std::string& equation, const std::string& conditions) {
    return evolution_of(model_from_text("unknowns = ['u']\nequations = ['" + equation +
                                        "']\nconditions = ['u = 0 on boundary', " + conditions +
                                        "]\n[domain]\n" + strip))
        .has_value();
  };
  CHECK(is_one("u_t = u_xx", "'2*u = x*(1 - x) at t = 0'"));
  CHECK(is_one("u_tt = u_xx", "'u = 0 at t = 0', 'u_t = x at t = 0'"));
  CHECK_FALSE(is_one("u_tt = u_xx", "'u = 0 at t = 0'"));
  CHECK_FALSE(is_one("u_tt = u_xx", "'u = 0 at t = 0', 'u = x at t = 0.7'"));
  CHECK_FALSE(is_one("u_t = u_xx + u_xxt", "'u = 0 at t = 0'"));
  CHECK_FALSE(is_one("u_t = u_xx + delta(t - 0.3)", "'u = 0 at t = 0'"));
}

TEST_CASE("heat on a disk keeps nine digits, and has derivatives at any time") {
  const AutoRun run = solved(
      "u_t = laplace(u)", "'u = g on boundary', 'u = g at t = 0'",
      "shape = 'd'\nt = [0, 1]" + unit_disk + "[define]\ng = 'exp(-(x^2 + y^2)/(4*(t + 0.1)))/(t + 0.1)'",
      1e-9);
  const double value = std::exp(-0.13 / 2) / 0.5;
  check_stepped(run, {0.3, 0.2, 0.4}, value, 1e-8);
  CHECK(slot_at(run, {0.3, 0.2, 0.4}, {0, MultiIndex().plus(2)}) ==
        doctest::Approx(value * (0.13 - 2)).epsilon(1e-6));
  CHECK(slot_at(run, {0.3, 0.2, 0.4}, {0, MultiIndex().plus(1)}) ==
        doctest::Approx(-0.2 * value).epsilon(1e-6));
}

TEST_CASE("a sudden start is graded, and time may come first") {
  double factor = 0;
  for (int n = 1; n < 20; n += 2)
    factor += 4 / (n * M_PI) * std::sin(n * M_PI / 2) * std::exp(-n * n * M_PI * M_PI * 0.05);
  check_stepped(solved("u_t = laplace(u)", "'u = 0 on boundary', 'u = 1 at t = 0'",
                       "t = [0, 0.1]\nx = [0, 1]\ny = [0, 1]", 1e-3),
                {0.05, 0.5, 0.5}, factor * factor, 1e-3);
}

TEST_CASE("a final value problem runs backwards") {
  check_stepped(solved("u_t + laplace(u) = 0", "'u = 0 on boundary', 'u = sin(pi*x)*sin(pi*y) at t = 0.2'",
                       square_in_time),
                {0.5, 0.5, 0.07}, std::exp(-2 * M_PI * M_PI * 0.13));
}

TEST_CASE("a wave leaves through an absorbing boundary") {
  const AutoRun run = solved(
      "u_tt = u_xx", "'u = g at x = 0', 'u_x + u_t = 0 at x = 1', 'u = g at t = 0', 'u_t = g_t at t = 0'",
      "x = [0, 1]\nt = [0, 3]\n[define]\ng = 'sin(9*(x - t))'");
  check_stepped(run, {0.8, 2.9}, std::sin(-18.9));
}

TEST_CASE("steps end on the switches of a source") {
  check_stepped(solved("u_t = laplace(u) + if(0.03 < t < 0.0301, 1e4, 0)",
                       "'u_n = 0 on boundary', 'u = 0 at t = 0'", square_in_time),
                {0.3, 0.4, 0.1}, 1, 1e-9);
}

TEST_CASE("a thin sheet and a steep material keep their flux in time") {
  const std::string ends = "'u = 0 at x = 0', 'u = 1 at x = 1', 'u = x at t = 0'",
                    rod = "x = [0, 1]\nt = [0, 5]";
  check_stepped(solved("u_t = diff((2 + tanh((x - 0.37)/1e-6))*u_x, x)", ends, rod, 1e-4), {0.2, 5},
                0.2 / (0.37 + 0.63 / 3), 1e-4);
  check_stepped(solved("u_t = diff(if(0.15 < x < 0.15004, 7e4, 1)*u_x, x)", ends, rod), {0.1, 5},
                0.1 / 0.99996);
}

TEST_CASE("storage may be nonlinear, and an unknown may have no flux") {
  check_stepped(solved("diff(exp(u), t) = laplace(u) + exp(t + x*y)",
                       "'u = t + x*y on boundary', 'u = x*y at t = 0'", square_in_time),
                {0.3, 0.4, 0.2}, 0.32);
  check_stepped(solved_pair("'u_t = u_xx + pi^2*u - v', 'v_t = u'",
                            "'u = 0 on boundary', 'u = sin(pi*x) at t = 0', 'v = 0 at t = 0'", strip),
                {0.5, 0.7}, std::cos(0.7));
}

TEST_CASE("a Taylor-Green vortex decays, with its pressure") {
  const AutoRun run(R"toml(
    unknowns = ["u", "v", "p"]
    equations = ["u_t + u*u_x + v*u_y + p_x = 0.1*laplace(u)", "v_t + u*v_x + v*v_y + p_y = 0.1*laplace(v)", "u_x + v_y = 0"]
    conditions = ["periodic x, y", "u = cos(x)*sin(y) at t = 0", "v = -sin(x)*cos(y) at t = 0"]
    domain = { x = [0, "2*pi"], y = [0, "2*pi"], t = [0, 1] })toml",
                    1e-4);
  check_stepped(run, {1, 2, 1}, std::cos(1) * std::sin(2) * std::exp(-0.2), 1e-3);
  CHECK(run.at({1, 2, 0.5}, 2) - run.at({0.5, 2, 0.5}, 2) ==
        doctest::Approx((std::cos(1) - std::cos(2)) / 4 * std::exp(-0.2)).epsilon(1e-3));
}

TEST_CASE("a flow may start steady, and the mean of its pressure holds at each instant") {
  const AutoRun run(R"toml(
    unknowns = ["u", "v", "p"]
    equations = ["u_t + p_x = laplace(u) + y + 2*t*x", "v_t + p_y = laplace(v) + x", "u_x + v_y = 0"]
    conditions = ["u = y on boundary", "v = x on boundary", "u = y at t = 0", "v = x at t = 0", "mean(p) = 3"]
    domain = { x = [0, 1], y = [0, 1], t = [0, 1] })toml",
                    1e-4);
  CHECK(run.summary.status == Status::converged);
  for (const double t : {0.2, 0.9})
    CHECK(run.at({0.1, 0.3, t}, 2) == doctest::Approx(3 + 0.03 - 0.25 + t * (0.01 - 1.0 / 3)).epsilon(1e-4));
}

TEST_CASE("the mesh follows a source, and coarsens behind it") {
  const AutoRun run =
      solved("u_t = 0.01*u_xx - 50*u + g_t - 0.01*g_xx + 50*g", "'u = g on boundary', 'u = g at t = 0'",
             "x = [0, 10]\nt = [0, 8]\n[define]\ng = 'exp(-((x - 1 - t)/0.1)^2)'", 1e-4);
  check_stepped(run, {8.05, 7}, std::exp(-0.25), 1e-3);
  const auto count_at = [&](double time) {
    return std::ranges::count_if(run.modes[0].field.patches(), [&](const Patch& patch) {
      return patch.region.lo[1] <= time && time < patch.region.hi[1];
    });
  };
  CHECK(count_at(7.9) < 2 * count_at(1));
}

TEST_CASE("a conductivity is fitted in a plane with time") {
  const AutoRun run = solved("u_t = k*laplace(u)", "'u = 0 on boundary', 'u = sin(pi*x)*sin(pi*y) at t = 0'",
                             square_in_time +
                                 "\n[fit]\nk = 1\n[[data]]\ncolumns = ['x', 'y', 't', 'u']\nrows = [[0.5, "
                                 "0.5, 0.1, 'exp(-0.06*pi^2)'], [0.5, 0.5, 0.2, 'exp(-0.12*pi^2)']]");
  CHECK(run.summary.status == Status::converged);
  CHECK(run.summary.fitted.at(0).value == doctest::Approx(0.3).epsilon(1e-5));
}

TEST_CASE("a faint ripple on a long wave is not damped away") {
  const double pi = std::numbers::pi, x = 0.5125, t = 2.9;
  const auto ripple = [&](const std::string& force, const std::string& shape, const std::string& speed) {
    const AutoRun run = solved(
        "u_tt = u_xx + " + force,
        "'u = 0 on boundary', 'u = sin(pi*x) + " + shape + " at t = 0', 'u_t = " + speed + " at t = 0'",
        "x = [0, 1]\nt = [0, 3]\n[define]\nf = 'sin(40*pi*x)'", 3e-5);
    CHECK(run.summary.status == Status::converged);
    return [run](double at, double time) {
      return run.at({at, time}) - std::sin(std::numbers::pi * at) * std::cos(std::numbers::pi * time);
    };
  };
  CHECK(std::abs(ripple("0", "1e-3*f", "0")(x, t) - 1e-3) < 1e-4);
  CHECK(std::abs(ripple("0", "0", "0.1*f")(x, t + 0.0125) - 0.1 / (40 * pi)) < 1e-4);
  CHECK(std::abs(ripple("0.1*sin(40*pi*t)*f", "0", "0")(x, t) + 0.1 * t / (80 * pi)) < 1e-4);
}

TEST_CASE("on a line, a value soon after a kinked start has the tolerance") {
  const AutoRun run =
      solved("u_t = u_xx", "'u = 20 on boundary', 'u = abs(x) at t = 0'", "x = [-20, 20]\nt = [0, 1]", 1e-5);
  check_stepped(run, {0, 0.01}, 0.2 / std::sqrt(std::numbers::pi), 1e-3);
}

TEST_CASE("a faint mode that grows later is not lost") {
  const double pi = std::numbers::pi;
  check_stepped(solved("u_t = 0.01*u_xx + if(t < 1, -20, 20)*u",
                       "'u = 0 on boundary', 'u = sin(pi*x) at t = 0'", "x = [0, 1]\nt = [0, 2.1]", 1e-3),
                {0.5, 2.1}, std::exp(2 - 0.021 * pi * pi), 1e-2);
  check_stepped(
      solved("u_t = u_xx + 60*u", "'u = 0 on boundary', 'u = sin(2*pi*x) + 1e-9*sin(pi*x) at t = 0'",
             "x = [0, 1]\nt = [0, 0.7]", 1e-2),
      {0.5, 0.7}, 1e-9 * std::exp(0.7 * (60 - pi * pi)), 3e-2);
}

TEST_CASE("a weak resonance adds up over many periods") {
  check_stepped(solved("u_tt = u_xx + 0.05*sin(15*pi*x)*cos(15*pi*t)",
                       "'u = 0 on boundary', 'u = sin(pi*x) at t = 0', 'u_t = 0 at t = 0'",
                       "x = [0, 1]\nt = [0, 40]", 2e-3),
                {0.5, 39.5}, -0.05 * 39.5 / (30 * std::numbers::pi), 0.1);
}

TEST_CASE("a pulse that is narrow in space and in time leaves its heat, however it is written") {
  for (const std::string square : {"(x - 0.37)^2 + (t - 0.41)^2", "((x + t - 0.78)^2 + (x - t + 0.04)^2)/2",
                                   "x^2 - 0.74*x + t^2 - 0.82*t + 0.305"})
    check_stepped(solved("u_t = 10*u_xx + 1 + 1e6*exp(-1e6*(" + square + "))",
                         "'u_x = 0 on boundary', 'u = 0 at t = 0'", "x = [0, 1]\nt = [0, 1]", 1e-4),
                  {0.5, 1}, 1 + std::numbers::pi, 3e-4);
}

TEST_CASE("a brief pulse on the boundary leaves its heat") {
  for (const std::string conditions :
       {"'u_x = 0 at x = 0', 'u_x = 2*pulse at x = 1'", "'u_n = pulse on boundary'"})
    check_stepped(solved("u_t = 10*u_xx + 1", conditions + ", 'u = 0 at t = 0'",
                         "x = [0, 1]\nt = [0, 1]\n[define]\npulse = '100*sech((t - 0.3)/1e-4)'", 1e-4),
                  {0.5, 1}, 1 + 0.2 * std::numbers::pi, 3e-4);
}

TEST_CASE("a narrow source keeps its balance at a loose tolerance") {
  const AutoRun run =
      solved("u_t = u_xx + g_t - g_xx", "'u = g on boundary', 'u = g at t = 0'",
             "x = [0, 1]\nt = [0, 1]\n[define]\ng = '2^(-((x - 0.462)/0.001)^2) + 0.01*sin(x + 2*t)'", 0.1);
  for (const double time : {0.004, 0.04, 0.4})
    CHECK(std::abs(run.at({0.3, time}) - 0.01 * std::sin(0.3 + 2 * time)) < 4e-3);
}

TEST_CASE("a march does not refine its rounding") {
  const AutoRun run = solved(
      "u_t = laplace(u)", "'u = g on boundary', 'u = g at t = 0'",
      "shape = 'd'\nt = [0, 0.003]\n[define]\ng = 'exp(-((x - 0.3)^2 + y^2)/(4*(t + 0.1)))/(t + 0.1)'" +
          unit_disk,
      1e-14);
  CHECK(run.says("rounding errors allow no more digits"));
  CHECK(run.summary.error_estimate < 1e-11);
  CHECK(std::abs(run.at({0.3, 0, 0.003}) * 0.103 - 1) < 1e-11);
}
