#include "core/problem/conservation_law.h"
#include "core/random.h"
#include "solve/mesh/volumes/cell_tree.h"
#include "tests/auto/solved.h"

using namespace jetspan;
using namespace jetspan::detail;

namespace {

void check_on_cells(const AutoRun& run, const std::vector<double>& point, double value, double error) {
  CHECK(run.summary.coupling == "finite volumes");
  check_value(run, point, value, error);
}

}  // namespace

TEST_CASE("the faces of a tree cover each side of each cell once, and join cells that touch") {
  Random random(3);
  for (const int dimension : {1, 2, 3}) {
    volumes::CellTree tree(dimension, 2, 2);
    for (int round = 0; round < 5; ++round) {
      std::vector<int> wanted(tree.size(), 2);
      wanted[random.below(tree.size())] = 5;
      tree.adapt(wanted, 1);
      for (int axis = 0; axis < dimension; ++axis) {
        std::vector<std::array<double, 2>> covered(tree.size());
        for (const auto [below, above] : tree.faces(axis)) {
          const bool is_inner = below >= 0 && above >= 0;
          REQUIRE((is_inner || axis != 1));
          const double size =
              std::min(below < 0 ? 1 : tree[below].size(), above < 0 ? 1 : tree[above].size());
          const double from = below < 0 ? 0 : tree[below].center(axis) + tree[below].size() / 2,
                       to = above < 0 ? 1 : tree[above].center(axis) - tree[above].size() / 2;
          REQUIRE((from == to || (axis == 1 && from == to + 1)));
          if (below >= 0) covered[below][0] += std::pow(size / tree[below].size(), dimension - 1);
          if (above >= 0) covered[above][1] += std::pow(size / tree[above].size(), dimension - 1);
        }
        CHECK(std::ranges::count(covered, std::array{1.0, 1.0}) == tree.size());
      }
    }
    CHECK(tree.size() > 1 << 2 * dimension);
  }
}

TEST_CASE("Sod's tube has its plateaus, with the stored quantities written in other unknowns") {
  const AutoRun run(R"toml(
    unknowns = ["r", "u", "p"]
    equations = ["r_t + diff(r*u, x) = 0", "diff(r*u, t) + diff(r*u^2 + p, x) = 0", "diff(E, t) + diff((E + p)*u, x) = 0"]
    conditions = ["r = if(x < 0.5, 1, 0.125) at t = 0", "u = 0 at t = 0", "p = if(x < 0.5, 1, 0.1) at t = 0",
                  "u = 0 on boundary"]
    define.E = "p/0.4 + r*u^2/2"
    domain = { x = [0, 1], t = [0, 0.2] })toml",
                    0.1);
  check_on_cells(run, {0.6, 0.2}, 0.42632, 2e-3);
  check_on_cells(run, {0.84, 0.2}, 0.26557, 1e-2);
  check_on_cells(run, {0.86, 0.2}, 0.125, 1e-2);
  CHECK(run.at({0.75, 0.2}, 1) == doctest::Approx(0.92745).epsilon(2e-3));
}

TEST_CASE("a flux with an inflection gets the shock that touches it") {
  // Buckley and Leverett's. The front has the height 3^-1/2, and the speed (1 + 3^1/2)/2.
  const AutoRun run = solved("u_t + diff(u^2/(u^2 + (1 - u)^2/2), x) = 0",
                             "'u = 0 at t = 0', 'u = 1 at x = 0'", "x = [0, 1]\nt = [0, 0.5]", 0.08);
  check_on_cells(run, {0.67, 0.5}, 0.581, 0.02);
  CHECK(std::abs(run.at({0.695, 0.5})) < 1e-3);
}

TEST_CASE("a slanted shock crosses a plane at its speed") {
  const AutoRun run = solved("u_t + u*u_x + u*u_y/2 = 0",
                             "'u = if(x + y < 0.5 + 0.9*t, 1, 0.2) on boundary', "
                             "'u = if(x + y < 0.5, 1, 0.2) at t = 0'",
                             square + "\nt = [0, 0.4]", 0.2);
  check_on_cells(run, {0.3, 0.52, 0.4}, 1, 0.02);
  check_on_cells(run, {0.3, 0.6, 0.4}, 0.2, 0.02);
}

TEST_CASE("a shock slows down as a source drains it") {
  // It is at (1 - exp(-t))/2.
  const AutoRun run = solved("u_t + u*u_x = -u", "'u = exp(-t) at x = -0.2', 'u = if(x < 0, 1, 0) at t = 0'",
                             "x = [-0.2, 0.8]\nt = [0, 1]", 0.1);
  check_on_cells(run, {0.306, 1}, std::exp(-1), 0.01);
  CHECK(std::abs(run.at({0.326, 1})) < 1e-3);
}

TEST_CASE("an inflow that is too brief for the steps of cells is not missed") {
  const AutoRun run = solved("u_t + u*u_x = 0",
                             "'u = 1 + 3*exp(-((t - 0.31)/1e-5)^2) at x = 0', "
                             "'u = if(x < 0.1, 1, 0.5) at t = 0'",
                             "x = [0, 1]\nt = [0, 0.32]", 0.3);
  CHECK(run.summary.coupling != "finite volumes");
}

TEST_CASE("a product that is no derivative has no conservation law") {
  const auto has_law = [](const std::string& second) {
    const Model model =
        model_from_text("unknowns = ['u', 'v']\nequations = ['u_t + u*u_x + v_x = 0', '" + second +
                        "']\nconditions = ['periodic x', 'u = v = sin(x) at t = 0']\n[domain]\n" + strip);
    const std::optional<Evolution> evolution = evolution_of(model);
    return evolution && conservation_law_of(*evolution);
  };
  CHECK(has_law("v_t + u*v_x + v*u_x = 0"));
  CHECK(!has_law("v_t + u*v_x + 2*v*u_x = 0"));
  CHECK(!has_law("v_t + max(v - 3, 0)*v_x = 0"));
}
