#include <fmt/format.h>

#include "io/problem_file.h"
#include "tests/support/front.h"

namespace jetspan::detail {
namespace {

using testing::check_contains;
using testing::refusal;

constexpr const char* square = "[domain]\nx = [0, 1]\ny = [0, 2]\n";
constexpr const char* rod = "[domain]\nx = [0, 1]\nt = [0, 2]\n";
constexpr const char* holed =
    "[domain]\nshape = 'plate - hole'\n[shapes]\nplate = {type = 'box', min = [-1, -1], max = [1, 1]}\n"
    "hole = {type = 'disk', center = [0, 0], radius = 0.5}\n";

// The equation is on line 2 and the conditions on line 3.
Model model_of(const std::string& equation, const std::string& conditions, const std::string& rest = square) {
  return model_from_text(
      fmt::format("unknowns = ['u']\nequations = ['{}']\nconditions = [{}]\n{}", equation, conditions, rest));
}

TEST_CASE("orders, linearity and the roles of coordinates") {
  const Model model = model_of("u_t + G*u*u_x = u_xxx + u_thth", "'periodic th', 'u_n = 0 on boundary'",
                               "[domain]\nx = [0, 1]\nth = [0, '2*pi']\nt = [0, 1]\nG = [1, 2]");
  CHECK(model.coordinates == std::vector<std::string>{"x", "th", "t", "G"});
  CHECK(model.orders[0] == std::vector{3, 2, 1, 0});
  CHECK(model.time_axis == 2);
  CHECK(model.periodic_axes == std::vector{1});
  CHECK_FALSE(model.linear);
  for (int axis = 0; axis < 4; ++axis) CHECK(model.domain.ranges()[axis].has_boundary == (axis == 0));
  CHECK(model.graph.slots({&model.conditions[0].residual, 1}) ==
        std::vector<Slot>{{0, MultiIndex().plus(0)}});
  CHECK(model_of("laplace(u)/(1 + x) = sin(y)*u", "'mean(u) = 1'").linear);
  CHECK_FALSE(model_of("laplace(u) = 0", "'integral(u^2) = 1'").linear);
}

TEST_CASE("the normal points outwards, and an integral is the volume times a mean") {
  const Model model = model_of("laplace(u) = u", "'u_n = 0 at x = 0', 'u_n = 0 at y = 2', 'integral(u) = 0'");
  const Leaves ones{.field = [](Slot) { return 1.0; }};
  CHECK(model.graph.evaluate(model.conditions[0].residual, ones) == -1);
  CHECK(model.graph.evaluate(model.conditions[1].residual, ones) == 1);
  CHECK(model.conditions[2].locus.kind == Locus::Kind::once);
  CHECK(model.graph.evaluate(model.conditions[2].residual, {.parameters = std::array{1.0}}) ==
        doctest::Approx(2));
}

TEST_CASE("a complex problem becomes real pairs") {
  const Model model = model_from_text(
      "complex = true\nunknowns = 'h'\nequations = 'i*h_t + h_xx = 0'\n"
      "conditions = ['h = exp(i*x) at t = 0', 'integral(abs(h)^2) = 1']\n[domain]\nx = [0, 1]\nt = [0, 1]");
  CHECK(model.unknowns == std::vector<std::string>{"h_re", "h_im"});
  CHECK(model.conditions.size() == 3);
  CHECK(model.graph.slots({&model.equations[0].residual, 1}) ==
        std::vector<Slot>{{0, MultiIndex().plus(0, 2)}, {1, MultiIndex().plus(1)}});
}

TEST_CASE("a free level is fixed, but a missing initial value is not") {
  const Model steady = model_of("laplace(u) = 0", "'u_n = nx on boundary'");
  CHECK(steady.conditions.back().source.text == "mean(u) = 0");
  check_contains(steady.notes.at(0), "mean(u) = 0");
  CHECK(model_of("u_xx = t", "'u_x = t*x on boundary'", rod).conditions.back().source.text ==
        "u = 0 at x = 0.5");
  CHECK(model_of("u_t = u_xx", "'u_x = 0 on boundary'", rod).conditions.size() == 1);
  CHECK(model_of("laplace(u) = 0", "'u_n = 0 on boundary', 'mean(u) = 3'").conditions.size() == 2);
  CHECK(model_of("u_xx = u*delta(x - 0.5)", "'u_x = 1 on boundary'", "[domain]\nx = [0, 1]")
            .conditions.size() == 1);
  CHECK(model_of("-u_xx = E*u_x", "'u_x = 0 on boundary'", "[domain]\nx = [0, 1]\n[eigen]\nvalue = 'E'")
            .conditions.size() == 1);
}

TEST_CASE("conditions that agree, or meet only at corners, are accepted") {
  for (const char* conditions :
       {"'u = 0 on boundary', '2*u = sin(pi*x) at x = 1'",
        "'u = 1 at y = 2', 'u = 0 on boundary where y < 2'", "'u = 0 at x = 0', 'u = 1 at y = 0'",
        "'u = 0 at x = 0', 'u = 1 at x = 0, y = 0'", "'u = 0 on boundary', 'u_n = 1 on boundary'",
        "'u = 0 at x = 0 where y <= 1', 'u = 1 at x = 0 where y >= 1'",
        "'u = 0 at x = 0', 'u + 1e-15*u_x = 1 at x = 0'"})
    CHECK(refusal([&] { model_of("laplace(u) = 1", conditions); }) == "accepted");
  CHECK(refusal([&] { model_of("u_t = u_xx", "'u = 0 on boundary', 'u = 1 at t = 0'", rod); }) == "accepted");
  CHECK(refusal([&] { model_of("laplace(u) = 0", "'u = 0 on plate', 'u = 1 on hole'", holed); }) ==
        "accepted");
}

TEST_CASE("clashing conditions are named") {
  for (const char* conditions :
       {"'u = 0 on boundary', 'u = 1 at y = 2'", "'u_x = 1 at x = 0', '3*u_n = 3 on boundary'",
        "'mean(u) = 0', 'integral(u) = 1'", "'u = 0 at x = 0 where y < 1.2', 'u = 1 at x = 0 where y > 1'"})
    check_contains(refusal([&] { model_of("laplace(u) = 1", conditions); }), "clashes with");
  check_contains(refusal([&] { model_of("laplace(u) = 0", "'u = 0 on boundary', 'u = 1 on hole'", holed); }),
                 "\"u = 0 on boundary\"");
  check_contains(refusal([&] { model_of("laplace(u) = 0", "'u = 0 on plate', 'u = 1 at x = 1'", holed); }),
                 "clashes with");
}

TEST_CASE("a periodic shape has no boundary on its periodic faces") {
  const Model model = model_of("laplace(u) = 1", "'periodic x, y', 'u = 0 on boundary'", holed);
  const auto holds_at = [&](double x, double y) {
    return model.graph.evaluate(model.conditions[0].locus.where, {std::array{x, y}}) != 0;
  };
  CHECK(holds_at(0.5, 0));
  CHECK_FALSE(holds_at(1, 0.2));
  check_contains(refusal([] {
                   model_of(
                       "laplace(u) = u", "'periodic x'",
                       "[domain]\nshape = 'd'\n[shapes]\nd = {type = 'disk', center = [0, 0], radius = 1}");
                 }),
                 "same flat face");
}

TEST_CASE("faults of a problem are refused with their place") {
  struct Fault {
    std::string equation, conditions, rest, place, cause;
  };
  const std::string line = "[domain]\nx = [0, 1]\n", eigen = line + "[eigen]\nvalue = 'E'\n";
  const Fault faults[] = {
      {"u_xx", "", line, ":2:19:", "'= 0'"},
      {"u_xx = 0 at x = 0", "", line, ":2:24:", "move this to 'conditions'"},
      {"u_xx = u_x = 0", "", line, ":2:15:", "1 unknown and 2 equations"},
      {"x = 1", "", line, ":2:15:", "no unknown"},
      {"u_n = 1", "", line, ":2:15:", "no normal"},
      {"u_xx = maximum(u)", "", line, ":2:15:", "cannot hold a maximum"},
      {"u_xx = log(x - 0.5)", "", line, ":2:22:", "logarithm of -"},
      {"u_xx = f", "", line + "[define]\nf = 'x/a'\na = 0", ":7:7:", "divides"},
      {"u_xx = f", "", line + "[define]\nf = '1 + sqrt(-2)'", ":7:10:", "not a finite real"},
      {"u_xx = 1", "", line + "[define]\nunused = '2*b'", ":7:13:", "'b' is not defined"},
      {"u_xx = a", "", line + "[define]\na = 'b'\nb = 'a_x'", ":7:6:", "a -> b -> a"},
      {"u_xx = 1", "", line + "[define]\nx = 1", ":7:1:", "already the name of a coordinate"},
      {"u_xx = 1", "'u = 0'", line, ":3:21:", "say where"},
      {"u_xx = 1", "'u = 1/x at x = 0'", line, ":3:21:", "divides"},
      {"u_xx = 1", "'u = 0 at x = 2'", line, ":3:25:", "selects no point"},
      {"u_xx = 1", "'u = 0 on boundary where x > 2'", line, ":3:22:", "selects no point"},
      {"u_xx = 1", "'u = 0 at x = 0, x = 1'", line, ":3:32:", "fixed twice"},
      {"u_xx = 1", "'u = 0 on left'", line, ":3:25:", "at x = 0"},
      {"u_xx = 1", "'u = 0 on x = 0'", line, ":3:27:", "at x = ..."},
      {"u_xx = 1", "'u_n = 0 at x = 0.5'", line, ":3:24:", "no normal"},
      {"u_xx = 1", "'u = 0 on boundary where u > 0'", line, ":3:42:", "nothing that is solved for"},
      {"u_t = u_xx", "'u_n = 0 at t = 0'", rod, ":3:24:", "u_t"},
      {"u_t = u_xx", "'u = delta(x - 0.5) at t = 0'", rod, ":3:16:", "narrow bump"},
      {"u_t = 1", "'u = 0 on boundary'", "[domain]\nt = [0, 1]", ":3:22:", "at t = 0"},
      {"laplace(u) = 1", "'u = 0 on hol'", holed, ":3:25:", "'hole'"},
      {"laplace(u) = 1", "'u_n = 0 at x = 0.7'", holed, ":3:24:", "no normal"},
      {"laplace(u) = 1", "", "[domain]\nr = [0, 1]\nz = [0, 1]", ":2:15:", "diff"},
      {"u_xx = 1", "", "[domain]\nx = [1, 0]", ":5:6:", "empty"},
      {"u_xx = 1", "", line + "[fit]\nA = 1", ":7:1:", "appears in no equation"},
      {"u_xx = 1", "", line + "[guess]\nu = 'u_x'", ":7:6:", "function of the coordinates"},
      {"u_xx = E*u^2", "", eigen, ":2:15:", "linear in the unknowns"},
      {"u_xx = E^2*u", "", eigen, ":2:15:", "linear in E"},
      {"u_xx = E*u", "'u = 1 at x = 0'", eigen, ":3:16:", "every term"},
      {"u_xx = 1", "", line + "[[data]]\ncolumns = ['x', 'u']\nrows = [\n[0, 1],\n[2, 1]]",
       ":10:1:", "outside the domain"},
      {"u_xx = 1", "", line + "[solver]\ntolerence = 1e-3", ":7:1:", "'tolerance'"},
      {"u_xx = 1", "", line + "[solver]\ntolerance = 0", ":7:13:", "between 0 and 1"},
      {"u_xx = 1", "", line + "[solver]\nmethod = 'pin'", ":7:11:", "'pinn'"},
  };
  for (const Fault& fault : faults) {
    const std::string message = refusal([&] { model_of(fault.equation, fault.conditions, fault.rest); });
    check_contains(message, fault.place);
    check_contains(message, fault.cause);
  }
}

TEST_CASE("a polygon that is a region may list its only inner corner twice") {
  for (const char* last : {"[0, 0]", "[-1e-17, 1e-17]"}) {
    const Model model = model_of("laplace(u) = 0", "'u = if(inside(ell), 1, 0) on boundary'",
                                 fmt::format("{}[shapes.ell]\ntype = 'polygon'\npoints = [[0, 0], [1, 0], "
                                             "[1, 1], [-1, 1], [-1, -1], [0, -1], {}]",
                                             square, last));
    const auto is_inside = [&](double x, double y) {
      return model.graph.evaluate(model.conditions[0].residual,
                                  {.coordinates = std::array{x, y}, .field = [](Slot) { return 0.0; }}) != 0;
    };
    CHECK(is_inside(0.5, 0.5));
    CHECK(is_inside(-0.5, 0.5));
    CHECK(is_inside(-0.5, -0.5));
    CHECK_FALSE(is_inside(0.5, -0.5));
  }
}

TEST_CASE("an unknown that names its coordinates keeps its region") {
  const auto model_with = [](const std::string& unknown) {
    return model_from_text(fmt::format(
        "unknowns = ['{}']\nequations = ['laplace(u) = 1 in core']\nconditions = ['u = 0 on core']\n"
        "{}[shapes.core]\ntype = 'disk'\ncenter = [0.5, 1]\nradius = 0.3",
        unknown, square));
  };
  const Model model = model_with("u(x, y) in core");
  REQUIRE(model.region_of(0) != no_node);
  CHECK(model.graph.evaluate(model.region_of(0), {.coordinates = std::array{0.5, 1.1}}) == 1);
  CHECK(model.graph.evaluate(model.region_of(0), {.coordinates = std::array{0.5, 1.5}}) == 0);
  check_contains(refusal([&] { model_with("u(x) in core"); }), "has no region");
}

TEST_CASE("data that are finite wherever they are used are accepted") {
  CHECK(refusal([] {
          model_of("laplace(u) = if(x > 0.5, log(x - 0.5), 0) + sqrt(u - 1)", "'u = 1/x at x = 1'");
        }) == "accepted");
}

}  // namespace
}  // namespace jetspan::detail
