#pragma once

// Solves through the public API.

#include "jetspan/jetspan.h"
#include "tests/support/front.h"

namespace jetspan::testing {

inline Solution attempted(const Problem& problem, double tolerance = 1e-6) {
  Options options = problem.options();
  options.tolerance = tolerance;
  options.threads = 1;
  return solve(problem, options);
}

inline Solution solved(const Problem& problem, double tolerance = 1e-6) {
  Solution solution = attempted(problem, tolerance);
  REQUIRE_MESSAGE(solution.succeeded(), solution.summary().message);
  return solution;
}
inline Solution solved(const std::string& text, double tolerance = 1e-6) {
  return solved(Problem::from_text(text), tolerance);
}

inline auto near(double value, double share = 3e-6) { return doctest::Approx(value).epsilon(share).scale(0); }

inline std::string fault(const std::string& text) {
  return refusal([&] { solve(Problem::from_text(text)); });
}

inline Solution reopened(const Solution& solution) {
  const Scratch scratch;
  solution.save(scratch / "solution");
  return load(scratch / "solution");
}

}  // namespace jetspan::testing
