#include "solve/drivers/weak/short_cut.h"

#include <numbers>

#include "core/problem/signals.h"
#include "linalg/product.h"
#include "solve/basis/stepped.h"
#include "solve/time/small_system.h"
#include "tests/auto/solved.h"

using namespace jetspan;
using namespace jetspan::detail;
using std::numbers::pi;

namespace {

const std::string plate = "x = [0, 1]\ny = [0, 1]\nt = [0, 0.5]";

bool took_short_cut(const AutoRun& run) {
  const auto* basis = dynamic_cast<const SteppedPolynomials*>(run.modes[0].field.patches()[0].basis.get());
  return basis != nullptr && basis->history() != nullptr;
}

int signal_count(const std::string& source) {
  const auto evolution = evolution_of(
      model_from_text("unknowns = ['u']\nequations = ['u_t = laplace(u) + " + source +
                      "']\nconditions = ['u = 0 on boundary', 'u = 0 at t = 0']\n[domain]\n" + plate));
  const auto signals = evolution ? with_signals(*evolution, 8) : std::nullopt;
  return signals ? static_cast<int>(signals->functions.size()) : 0;
}

}  // namespace

TEST_CASE("data are separated into signals, unless time and space are mixed") {
  CHECK(signal_count("x") == 1);
  CHECK(signal_count("exp(-t)*x*cos(t) + y/(1 + t)") == 3);
  CHECK(signal_count("if(x < 0.5 and t < 0.2, 3*y, 0)") == 2);
  CHECK(signal_count("sin(x - t)") == 0);
  CHECK(signal_count("t*u") == 0);
}

TEST_CASE("a small system follows its closed form, symmetric or not") {
  // a'' + 9 a = sin(t) from rest, and b' + b = 0 with c' + 2 c = b.
  const auto matrix = [](Index rows, std::vector<double> entries) {
    return copy_of({entries.data(), rows, std::ssize(entries) / rows, std::ssize(entries) / rows});
  };
  const Forcing forcing{{0, 4}, {INFINITY}, [](double time, double* values) { values[0] = std::sin(time); }};
  const std::vector<double> time{3.3};
  const Matrix one = matrix(1, {1}), unit = matrix(2, {1, 0, 0, 1});
  const TimeFunctions wave =
      integrate({2, matrix(1, {9}), one, one, one, Matrix(2, 1), true}, forcing, {1e-11, 1, true}, [] {});
  CHECK(wave.at(time, 0)(0, 0) == doctest::Approx((std::sin(3.3) - std::sin(9.9) / 3) / 8).epsilon(1e-10));
  CHECK(wave.at(time, 1)(1, 0) == doctest::Approx(std::cos(3.3)).epsilon(1e-8));
  const TimeFunctions chain =
      integrate({1, matrix(2, {1, 0, -1, 2}), unit, unit, Matrix(1, 2), matrix(2, {1, 0, 0, 0})}, forcing,
                {1e-11, 1, true}, [] {});
  CHECK(chain.at(time, 0)(1, 0) == doctest::Approx(std::exp(-3.3) - std::exp(-6.6)).epsilon(1e-10));
  CHECK(chain.refined_by(wave).at(time, 0)(1, 0) == doctest::Approx(chain.at(time, 0)(1, 0)).epsilon(1e-13));
}

TEST_CASE("the short cut agrees with closed forms, and with plain steps") {
  const std::string rest = "'u = 0 on boundary', 'u = 0 at t = 0'";
  const double rate = 2 * pi * pi,
               exact = (rate * std::sin(12.0) - 30 * std::cos(12.0) + 30 * std::exp(-0.4 * rate)) /
                       (rate * rate + 900);
  const AutoRun quick = solved("u_t = laplace(u) + sin(pi*x)*sin(pi*y)*sin(30*t)", rest, plate);
  const AutoRun stepped = solved("u_t = laplace(u) + sin(pi*x)*sin(pi*y)*sin(30*t + 1e-30*x)", rest, plate);
  CHECK(took_short_cut(quick));
  CHECK_FALSE(took_short_cut(stepped));
  for (const AutoRun* run : {&quick, &stepped}) check_value(*run, {0.5, 0.5, 0.4}, exact);

  const AutoRun wave =
      solved("u_tt = laplace(u)",
             "'u_n = 0 on boundary', 'u = cos(3*pi*x) at t = 0', 'u_t = cos(pi*y) at t = 0'", plate);
  CHECK(took_short_cut(wave));
  check_value(wave, {0, 0, 0.4}, std::cos(1.2 * pi) + std::sin(0.4 * pi) / pi);
}

TEST_CASE("the short cut does not miss a pulse that one stage of a longer one has seen") {
  const AutoRun run =
      solved("u_t = 0.05*laplace(u) + 100*exp(-((t - 0.613)/0.002)^2)",
             "'u_n = 0 on boundary', 'u = cos(pi*x) at t = 0'", "x = [0, 1]\ny = [0, 1]\nt = [0, 1]", 1e-4);
  CHECK(took_short_cut(run));
  check_value(run, {0.5, 0.3, 0.9}, 0.2 * std::sqrt(pi), 1e-3);
}

TEST_CASE("every pulse of a train leaves its heat, in the short cut and in steps") {
  const double heat = std::exp(std::lgamma(3207) - 2 * std::lgamma(1604) - 3206 * std::log(2));
  for (const std::string diffusivity : {"0.05", "0.05*(1 + t)"})
    check_value(
        solved("u_t = " + diffusivity + "*laplace(u) + 50*sin(3*pi*t)^3206",
               "'u_n = 0 on boundary', 'u = cos(pi*x) at t = 0'", "x = [0, 1]\ny = [0, 1]\nt = [0, 1]", 1e-3),
        {0.5, 0.3, 1}, 50 * heat, 3e-3);
}

TEST_CASE("the short cut sees a brief signal") {
  const AutoRun run = solved("u_t = laplace(u) + x*exp(-((t - 0.1234)/1e-5)^2)",
                             "'u_n = 0 on boundary', 'u = 0 at t = 0'", plate, 1e-4);
  CHECK(took_short_cut(run));
  check_value(run, {0.5, 0.3, 0.4}, 0.5e-5 * std::sqrt(pi), 3e-4);
}
