#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numbers>

#include "core/random.h"
#include "io/problem_file.h"
#include "tests/support/front.h"

namespace jetspan::detail {
namespace {

using testing::check_contains;
using testing::refusal;

Compiled problem_of(const std::string& equations, const std::string& conditions = "") {
  const std::vector<std::string> unknowns{"'u'", "'v'", "'p'"};
  return compile(read_problem_text(
      fmt::format("unknowns = [{}]\nequations = [{}]\nconditions = [{}]\n[define]\nk = 'if(x < 0.5, 2, "
                  "7)'\nc = 'if(x <= 0.5, 3, 1)'\n"
                  "[domain]\nx = [0, 1]\ny = [0, 1]\nt = [0, 10]",
                  fmt::join(std::span(unknowns).first(std::ranges::count(equations, '=')), ", "), equations,
                  conditions)));
}

void check_planes(const std::string& source, int axis, const std::vector<double>& expected) {
  CAPTURE(source);
  const Model model = problem_of(fmt::format("'u_t = laplace(u) + {}'", source)).model;
  REQUIRE(model.breaks.size() == expected.size());
  for (std::size_t k = 0; k < expected.size(); ++k) {
    CHECK(model.breaks[k].axis == axis);
    CHECK(std::abs(model.breaks[k].position - expected[k]) <= 5e-16 * expected[k]);  // Two ulps.
    CHECK(model.breaks[k].matchings.empty());
  }
}

TEST_CASE("the two formulas for the slope of j1 are no jump in the model either") {
  const Graph graph = problem_of("'u_t = laplace(u) + diff(j1(3*t), t) + if(x < 0.5, 1, 0)'").model.graph;
  std::vector<Axes> seams;
  for (NodeId id = 0; id < graph.size(); ++id)
    if (graph.is_seam(id)) seams.push_back(graph.uses(id).axes);
  CHECK((seams == std::vector{only_axis(2)}));
}

TEST_CASE("planes are found wherever a function of one coordinate switches") {
  const double pi = std::numbers::pi;
  check_planes("k + c", 0, {0.5});
  check_planes("if(0.4 < y < 0.6, 5, 0)", 1, {0.4, 0.6});
  check_planes("if(abs(x - 0.5) < 0.1, 1, 0)", 0, {0.4, 0.5, 0.6});
  check_planes("if((x - 0.25)^2 < 1e-14, 1, 0)", 0, {0.25 - 1e-7, 0.25 + 1e-7});
  check_planes("if(sin(t) > 0, 1, 0)", 2, {pi, 2 * pi, 3 * pi});
  check_planes("min(t, 2) + sign(t - 3) + max(t, 20)", 2, {2, 3});
  check_planes("if(x < 0.3, 1, 0) + if(x < 3*0.1, 1, 0)", 0, {0.3});
  check_planes("if((x - 0.5)*(y + 1) > 0, 1, 0)", 0, {0.5});
  check_planes("if(max(abs(x), abs(y)/4) < 0.5, 1, 0)", 0, {0.5});
  check_planes("diff(j1(3*x), x, 2) + abs(x) + abs(u) + if(x + y < 1, 1, 0)", 0, {});
  CHECK(problem_of("'u_t = sign(sin(100*t))'").model.breaks.size() == 318);
  check_contains(refusal([] { problem_of("'u_t = sign(sin(1e5*t))'"); }), "limit");
}

TEST_CASE("conditions bring planes too") {
  const Model model =
      problem_of(
          "'u_t = laplace(u)'",
          "'u = 0 on boundary where y < 0.25', 'u = max(x - 0.5*exp(-t), 0) at t = 0', 'u = 0 at x = 0.75'")
          .model;
  REQUIRE(model.breaks.size() == 3);
  CHECK(model.breaks[0].position == 0.5);
  CHECK(model.breaks[1].position == 0.75);
  CHECK(model.breaks[2].position == 0.25);
}

// The residual of a matching, upper side less lower side less the jump, for made-up unknowns on each side.
double mismatch(const Graph& graph, NodeId quantity, NodeId jump) {
  const auto side = [&](NodeId id, int sign) {
    const auto field = [sign](Slot slot) {
      return Random(slot.derivative.bits(), 2 * slot.unknown + (sign > 0 ? 1 : 0)).uniform(1, 2);
    };
    return graph.evaluate(id, {.coordinates = std::array{0.5 + sign * 1e-14, 0.3, 1.0}, .field = field});
  };
  return side(quantity, 1) - side(quantity, -1) - side(jump, 1);
}

void check_matchings(const std::string& equations,
                     const std::vector<std::pair<std::string, std::string>>& expected) {
  CAPTURE(equations);
  Compiled problem = problem_of(equations);
  REQUIRE(problem.model.breaks.size() == 1);
  const std::vector<Matching>& matchings = problem.model.breaks[0].matchings;
  CHECK(matchings.size() == expected.size());
  for (const auto& matched : expected) {
    const std::string& quantity = matched.first;
    const std::string& jump = matched.second;
    const auto node = [&](const std::string& text) {
      return problem.scope.expand(problem.scope.lower(Text{text}).re);
    };
    const NodeId wanted_quantity = node(quantity), wanted_jump = node(jump.empty() ? "0" : jump);
    const double wanted = std::abs(mismatch(problem.scope.graph(), wanted_quantity, wanted_jump));
    CAPTURE(quantity);
    CHECK(std::ranges::any_of(matchings, [&](const Matching& matching) {
      return std::abs(std::abs(mismatch(problem.model.graph, matching.quantity, matching.jump)) - wanted) <
             1e-11;
    }));
  }
}

TEST_CASE("a jump under a derivative keeps the value and the flux continuous") {
  const std::vector<std::pair<std::string, std::string>> usual{{"u", ""}, {"k*u_x", ""}};
  check_matchings("'diff(k*u_x, x) + diff(k*u_y, y) = 0'", usual);
  check_matchings("'u_t = diff(k*u_x, x)/c'", usual);
  check_matchings("'u_t + c*u_x = diff(k*u_x, x)'", usual);
  check_matchings("'u_t + diff(c*u, x) = u_xx'", {{"u", ""}, {"c*u - u_x", ""}});
  check_matchings("'u_t + diff(k*u, x) = 0'", {{"k*u", ""}});
  check_matchings("'diff(k*u_xx, x, 2) = 1'", {{"u", ""}, {"u_x", ""}, {"k*u_xx", ""}, {"k*u_xxx", ""}});
}

TEST_CASE("systems and plates are matched by their tractions and moments") {
  check_matchings(
      "'diff(2*k*u_x, x) + diff(k*(u_y + v_x), y) = p_x', 'diff(k*(u_y + v_x), x) + diff(2*k*v_y, y) = p_y', "
      "'u_x + v_y = 0'",
      {{"u", ""}, {"v", ""}, {"2*k*u_x - p", ""}, {"k*(u_y + v_x)", ""}});
  check_matchings(
      "'diff(k*u_xx, x, 2) + diff(c*u_yy, x, 2) + 2*diff(diff(k*u_xy, x), y) + diff(k*u_yy, y, 2) = 1'",
      {{"u", ""}, {"u_x", ""}, {"k*u_xx + c*u_yy", ""}, {"k*u_xxx + c*u_xyy + 2*k*u_xyy", ""}});
}

TEST_CASE("a level is free unless a jump multiplies it") {
  const Model flow = problem_of("'diff(k*u_x, x) = v_x + u', 'u_x + v_y = 0'").model;
  CHECK(flow.conditions.at(0).source.text == "v = 0 at x = 0.5, y = 0.5");
  CHECK(problem_of("'diff(c*u, x) = u_xx'").model.conditions.empty());
}

TEST_CASE("a point load is the jump of the highest flux") {
  check_matchings("'2*u_xxxx = -delta(x - 0.5)'", {{"u", ""}, {"u_x", ""}, {"u_xx", ""}, {"u_xxx", "-0.5"}});
  check_matchings("'-laplace(u) = y*delta(1 - 2*x)'", {{"u", ""}, {"u_x", "-y/2"}});
  check_matchings("'diff(k*u_x, x) = 3*delta(x - 0.5)'", {{"u", ""}, {"k*u_x", "3"}});
  check_matchings("'u_xxxx = diff(delta(x - 0.5), x)'",
                  {{"u", ""}, {"u_x", ""}, {"u_xx", "1"}, {"u_xxx", ""}});
  check_matchings("'u_xx = 4*u*delta(x - 0.5)'", {{"u", ""}, {"u_x - 2*u*sign(x - 0.5)", ""}});
  check_matchings("'u_x = v', 'v_x = delta(x - 0.5)'", {{"u", ""}, {"v", "1"}});
}

TEST_CASE("what has no single meaning on a plane is refused") {
  const std::pair<const char*, const char*> cases[] = {

      {"'u_xx = delta(x - 0.5)^2'", "each along another axis"},
      {"'u_xx = k*delta(x - 0.5)'", "no single meaning"},
      {"'k*u_xx + k_x*u_x = 0'", "diff(k*u_x, x)"},
      {"'u_t = delta(x - 0.5)'", "to balance it"},
      {"'u_xx = delta(x)'", "state it as a condition"},
      {"'u_xx = delta(x - 2)'", "nowhere inside"}};
  for (const auto& fault : cases) check_contains(refusal([&] { problem_of(fault.first); }), fault.second);
}

TEST_CASE("a change of material cannot lie where periodic ends meet") {
  check_contains(refusal([] { problem_of("'u_t = diff(k*u_x, x)'", "'periodic x'"); }), "one material");
  CHECK(problem_of("'u_t = diff(if(0.25 < x < 0.75, 2, 7)*u_x, x)'", "'periodic x'").model.breaks.size() ==
        2);
  CHECK(problem_of("'u_t = diff(k*u_x, x) + diff(k*u_y, y)'", "'periodic y'").model.breaks.size() == 1);
}

TEST_CASE("a jump outside the derivatives gets a note and no matchings") {
  const Model outside = problem_of("'u_t = k*laplace(u)'").model;
  CHECK(outside.breaks[0].matchings.empty());
  check_contains(outside.notes.at(0), "diff(k*T_x, x)");
  CHECK(problem_of("'k*u_t = laplace(u)'").model.notes.empty());
  CHECK(problem_of("'u_t = diff(k*u_x, x)'").model.notes.empty());
}

TEST_CASE("a curved jump under a derivative becomes a smooth step") {
  const Model model = problem_of("'diff(if(x^2 + y^2 < 0.25 and y < 2, 2, 7)*u, x) = 0'").model;
  REQUIRE(model.curved_flux_jump);
  REQUIRE(model.parameters.at(0).kind == Parameter::Kind::blur);
  CHECK(model.linear);
  // With u = 1 the residual is dk/dx, which must integrate to the jump.
  double sum = 0;
  const std::vector<double> parameters(model.parameters.size(), 0.01);
  for (int k = 0; k < 1000; ++k)
    sum += 1e-3 * model.graph.evaluate(
                      model.equations[0].residual,
                      {.coordinates = std::array{(k + 0.5) * 1e-3, 0.3, 0.0},
                       .parameters = parameters,
                       .field = [](Slot slot) { return slot.derivative.order() == 0 ? 1.0 : 0.0; }});
  CHECK(sum == doctest::Approx(5).epsilon(1e-10));
  CHECK_FALSE(problem_of("'laplace(u) = if(x^2 + y^2 < 0.25, 1, 0)'").model.curved_flux_jump);
  CHECK_FALSE(problem_of("'u_t = diff(abs(u)*u_x, x)'").model.curved_flux_jump);
}

}  // namespace
}  // namespace jetspan::detail
