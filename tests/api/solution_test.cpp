#include <cmath>
#include <future>

#include "io/solution_file.h"
#include "jetspan/jetspan.h"
#include "tests/support/front.h"

namespace jetspan {
namespace {

using testing::check_contains;
using testing::refusal;
using testing::Scratch;

// u = x on the left half, where k = 3, and 3x - 1 on the right.
constexpr const char* wall = R"toml(
  title = "Two \"layers\""
  unknowns = ["u"]
  equations = ["diff(k*u_x, x) = 0"]
  conditions = ["u = 0 at x = 0", "u = 2 at x = 1"]
  define = { k = "if(x <= 0.5, 3, 1)" }
  domain = { x = [0, 1] }
  exact = { u = "max(x, 3*x - 1) + 0.5" }
)toml";

constexpr const char* heat = R"toml(
  unknowns = ["u"]
  equations = ["u_t = D*u_xx"]
  conditions = ["u = 0 on boundary", "u = sin(pi*x) at t = 0"]
  define = { D = 0.1 }
  domain = { x = [0, 1], t = [0, 1] }
)toml";

std::string fixture(const std::string& name) {
  return JETSPAN_SOURCE_DIR "/tests/fuzz/corpus/solution/" + name;
}

TEST_CASE("evaluation on jumps, edges and outside") {
  const Solution solution = solve(Problem::from_text(wall), {.tolerance = 1e-10, .threads = 1});
  const std::vector<double> points{0.25,  0.5, std::nextafter(0.5, 0.0), std::nextafter(1.0, 2.0), -1e-17,
                                   1.001, NAN};
  const Evaluation values = solution.evaluate({"u", "u_x", "k"}, points);
  const std::vector<double> expected[] = {{0.25, 0.5, 0.5, 2, 0}, {1, 3, 3, 3, 1}, {3, 1, 1, 1, 3}};
  for (int column = 0; column < 3; ++column) {
    for (int k = 0; k < 5; ++k)
      CHECK(values.columns[column].re[k] == doctest::Approx(expected[column][k]).epsilon(1e-8));
    CHECK(std::isnan(values.columns[column].re[5]));
  }
  CHECK(values.outside == 2);
  CHECK(solution.value("integral(u)", {0}) == doctest::Approx(0.75).epsilon(1e-8));
  CHECK(solution.summary().error.value().linf ==
        doctest::Approx(0.5).epsilon(1e-8));  // [exact] is off by that.
  CHECK(solution.value("u_n", {0}) == -solution.value("u_x", {0}));
  check_contains(refusal([&] { solution.value("u", {0, 1}); }), "2 numbers");
}

TEST_CASE("a saved solution gives the bits of the one in memory") {
  Problem problem = Problem::from_text(heat);
  problem.set("D", "1/7");
  std::vector<double> points;
  for (int k = 0; k < 200; ++k) points.insert(points.end(), {k / 199.0, std::fmod(k * 0.618, 1.0)});
  const Scratch scratch;
  for (const Options& options :
       {Options{.tolerance = 1e-4, .threads = 1},
        Options{.method = Method::elm, .threads = 1, .network = {.basis_size = 40}},
        Options{.method = Method::rbf,
        .threads = 1,
        .network = {.hidden = {{5}}, .points = 50, .adam_steps = 3, .lbfgs_steps = 3}}}) {
    const Solution solution = solve(problem, options);
    solution.save(scratch / "first");
    const Solution loaded = load(scratch / "first");
    for (const char* text : {"u", "D*u_xxt"})
      CHECK(loaded.values(text, points) == solution.values(text, points));
    CHECK(loaded.method() == options.method);
    CHECK(loaded.summary().error_estimate == solution.summary().error_estimate);
    CHECK(loaded.summary().loss_history == solution.summary().loss_history);
    loaded.save(scratch / "second");
    CHECK(testing::contents_of(scratch / "first") == testing::contents_of(scratch / "second"));
  }
}

// Both hold u'' = -u with u(0) = 0 and u'(0) = 1.
TEST_CASE("files of format version 1 open") {
  for (const char* name : {"waves-version-1", "network-version-1"}) {
    const Solution solution = load(fixture(name));
    CHECK(solution.title() == "Sine");
    CHECK(solution.succeeded());
    CHECK(solution.value("u", {0.5}) == doctest::Approx(std::sin(0.5)).epsilon(1e-5));
  }
}

TEST_CASE("a file of format version 2 opens, with each part of a cut patch in its place") {
  const Solution solution = load(fixture("polynomials-version-2"));
  CHECK(solution.summary().coupling == "weak");
  // Three layers in series across x + y, with the resistances 0.7, 1 and 1.2.
  CHECK(solution.value("u", {0.2, 0.3}) == doctest::Approx(0.5).epsilon(1e-9));
  CHECK(solution.value("u", {0.25, 0.5}) == doctest::Approx(1.2).epsilon(1e-9));
  CHECK(solution.value("u", {0.3, 0.9}) == doctest::Approx(2.1).epsilon(1e-9));
  CHECK(solution.value("u_x", {0.25, 0.5}) == doctest::Approx(10).epsilon(1e-9));
  CHECK(solution.value("integral(k)", {0.5, 0.5}) == doctest::Approx(1 - 0.9 * 0.075).epsilon(1e-12));
}

// u is t^2 plus the integral of 1/k, which is 1 below x = 0.5 and 1/4 above. Time is the first coordinate.
TEST_CASE("a file of format version 3 opens, with its steps") {
  const Solution solution = load(fixture("steps-version-3"));
  CHECK(solution.value("u", {0.3, 0.2}) == doctest::Approx(0.09 + 0.2).epsilon(1e-5));
  CHECK(solution.value("u_t", {0.3, 0.9}) == doctest::Approx(0.6).epsilon(1e-5));
  CHECK(solution.value("u_x", {0.3, 0.9}) == doctest::Approx(0.25).epsilon(1e-5));
}

// A disk of conductivity 5 and radius 1 in the field of u = -x.
TEST_CASE("a file of format version 5 opens, with its multipoles in an open domain") {
  const Solution solution = load(fixture("multipoles-version-5"));
  CHECK(solution.value("u", {0.6, 0.1}) == doctest::Approx(-0.2).epsilon(1e-12));
  CHECK(solution.value("u", {10, 0}) == doctest::Approx(-10 + 2.0 / 30).epsilon(1e-12));
}

// u is exp(-t) sin(x), and its integral over x is an output.
TEST_CASE("a file of format version 6 opens, with its infinite range and its standard error") {
  const Solution solution = load(fixture("field-version-6"));
  CHECK(solution.value("u", {3}) == doctest::Approx(2 * std::exp(-3)).epsilon(1e-4));
  CHECK(solution.value("standard_error(k)", {3}) == doctest::Approx(0.01 * std::exp(1)).epsilon(1e-4));
}

TEST_CASE("a file of format version 4 opens, with its functions of time and its outputs") {
  const Solution solution = load(fixture("history-version-4"));
  CHECK(solution.value("u_t", {1, 0.3}) == doctest::Approx(-std::exp(-0.3) * std::sin(1)).epsilon(1e-3));
  CHECK(solution.summary().outputs.at(0).value == doctest::Approx(2 / std::exp(1)).epsilon(1e-3));
}

TEST_CASE("a truncated or damaged file is refused with its cause") {
  const std::string whole = testing::contents_of(fixture("waves-version-1"));
  const auto message = [](const std::string& bytes) {
    return refusal([&] { detail::decode_solution(bytes, "file"); });
  };
  for (std::size_t size = 1; size < whole.size(); ++size)
    check_contains(message(whole.substr(0, size)), "truncated");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 64;
    check_contains(message(changed), at < 8    ? "no solution file"
                                     : at < 16 ? "format version"
                                     : at < 24 ? "file: "
                                               : "damaged");
  }
  check_contains(message(whole + "\n"), "damaged");
  check_contains(message(detail::seal_solution(whole.substr(32, whole.size() - 40))), "damaged");
  check_contains(message(""), "empty");
}

TEST_CASE("solves on several threads at once give what each gives alone") {
  const Problem problem = Problem::from_text(heat);
  const auto run = [&problem](int k) {
    const Options options = k % 2 == 0
                                ? Options{.tolerance = 1e-4, .threads = 1}
                                : Options{.method = Method::elm, .threads = 1, .network = {.basis_size = 60}};
    return solve(problem, options).value("u", {0.3, 0.4});
  };
  std::vector<std::future<double>> results;
  for (int k = 0; k < 4; ++k) results.push_back(std::async(std::launch::async, run, k));
  for (int k = 0; k < 4; ++k) CHECK(results[k].get() == run(k));
}

TEST_CASE("progress is reported, and a cancelled solve keeps its solution") {
  bool reported = false;
  const Solution solution =
      solve(Problem::from_text(heat), {.method = Method::pinn,
                                       .threads = 1,
                                       .network = {.points = 50},
                                       .on_progress = [&](const Progress&) { reported = true; },
                                       .cancelled = [&] { return reported; }});
  CHECK(solution.summary().cut_short);
  CHECK(std::isfinite(solution.value("u", {0.5, 0.5})));
}

}  // namespace
}  // namespace jetspan
