#include <algorithm>
#include <filesystem>

#include "jetspan/jetspan.h"
#include "tests/auto/solved.h"

using namespace jetspan;

TEST_CASE("the gallery's problems converge, and are right where the answer is known") {
  int known = 0;
  const std::vector<std::string> slow{"drag",    "heat-sink", "schrodinger", "dam-break",
                                      "stripes", "wake",      "angle"};
  for (const auto& file : std::filesystem::directory_iterator(JETSPAN_SOURCE_DIR "/problems/gallery")) {
    if (file.path().extension() != ".toml") continue;
    const std::string name = file.path().stem();
    CAPTURE(name);
    const Problem problem = Problem::from_file(file.path());
    CHECK_FALSE(problem.describe().empty());
    if (std::ranges::count(slow, name) > 0) continue;
    Options options = problem.options();
    options.tolerance = std::max(options.tolerance, 1e-6);
    options.threads = 1;
    const Summary summary = solve(problem, options).summary();
    CHECK(summary.status == Status::converged);
    if (!summary.error) continue;
    CHECK(summary.error->l2 < 3e-6);
    ++known;
  }
  CHECK(known >= 14);
}
