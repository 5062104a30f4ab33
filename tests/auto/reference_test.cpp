#include <fstream>
#include <sstream>

#include "tests/auto/solved.h"

using namespace jetspan;
using namespace jetspan::detail;

namespace {

/// The relative L2 error against a table of two coordinates and then the first unknowns.
double error_against(const AutoRun& run, const std::string& name) {
  std::ifstream file(JETSPAN_SOURCE_DIR "/problems/reference/" + name + ".csv");
  std::string line;
  std::getline(file, line);
  double misses = 0, squares = 0;
  while (std::getline(file, line)) {
    std::vector<double> row;
    std::istringstream cells(line);
    for (std::string cell; std::getline(cells, cell, ',');) row.push_back(std::strtod(cell.c_str(), nullptr));
    for (int k = 0; k + 2 < std::ssize(row); ++k) {
      misses += std::pow(run.at({row[0], row[1]}, k) - row[k + 2], 2);
      squares += row[k + 2] * row[k + 2];
    }
  }
  return std::sqrt(misses / squares);
}

}  // namespace

TEST_CASE("Burgers' shock is resolved to the tolerance, and the estimate is near the error") {
  const AutoRun run(gallery_model("burgers"), {.tolerance = 1e-8});
  CHECK(run.summary.status == Status::converged);
  const double error = error_against(run, "burgers");
  CHECK(error < 1e-8);
  CHECK(run.summary.error_estimate < 10 * error);
}

TEST_CASE("the kink in Schrodinger's periodic data does not fool the estimate") {
  const AutoRun run(gallery_model("schrodinger"), {.tolerance = 3e-3});
  CHECK(error_against(run, "schrodinger") < 3 * run.summary.error_estimate.value_or(0));
  CHECK(run.summary.status == Status::converged);
}

TEST_CASE("the cavity's velocity is right, though its pressure has no L2 norm and is left out") {
  const AutoRun run(gallery_model("cavity"), {.tolerance = 1e-4});
  CHECK(run.summary.status == Status::converged);
  CHECK(error_against(run, "cavity-re100") < 1e-3);
}
