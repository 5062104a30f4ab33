// Rules on cut parts, against volumes and areas in closed form.

#include <numbers>
#include <numeric>

#include "core/enclosure.h"
#include "tests/support/meshes.h"
#include "tests/support/weak_patches.h"

using namespace jetspan;
using namespace jetspan::detail;
using std::numbers::pi;

namespace {

struct Totals {
  std::map<int, double> volumes;  ///< By material.
  double volume = 0, boundary = 0, interface = 0, defect = 0;
  std::size_t most_parts = 0;
};

/// Over the first mesh, with each patch divided `parts` times.
Totals totals(const std::string& rest, const std::string& conductivity = "1", int parts = 1,
              double accuracy = 1e-13) {
  const weak::FixedPatches problem(
      "unknowns = ['u']\nequations = ['div(k*grad(u)) = 1']\nconditions = ['u = 0 on boundary']\ndefine.k = "
      "'" +
      conductivity + "'\n" + rest);
  const auto measure = [](const Points& rule) {
    return std::reduce(rule.weights.begin(), rule.weights.end());
  };
  Totals found;
  for (const weak::MeshPatch& patch : problem.mesh(parts, 4)) {
    const Partition::Rules rules = patch.partition->rules({6, accuracy});
    for (std::size_t k = 0; k < rules.volumes.size(); ++k) {
      found.volume += measure(rules.volumes[k]);
      found.volumes[problem.engine.arrangement->materials().material_of(patch.partition->parts()[k].zone)] +=
          measure(rules.volumes[k]);
    }
    for (const Partition::Skin& skin : rules.skins)
      if (skin.kind != Partition::Skin::Kind::open)
        (skin.kind == Partition::Skin::Kind::boundary ? found.boundary : found.interface) +=
            measure(skin.points);
    found.defect = std::max(found.defect, rules.defect);
    found.most_parts = std::max(found.most_parts, rules.volumes.size());
  }
  return found;
}

double smallest_material(const Totals& found) {
  return std::ranges::min_element(found.volumes, {}, [](const auto& entry) { return entry.second; })->second;
}

doctest::Approx near(double value, double share) { return doctest::Approx(value).scale(0).epsilon(share); }

const std::string square = "domain = { x = [-1, 1], y = [-1, 1] }";

}  // namespace

TEST_CASE("two discs that overlap have the area and the length of their lens") {
  for (const int parts : {1, 3}) {
    const Totals lens = totals(R"(domain.shape = 'a * b'
      shapes.a = { type = 'disk', center = [0.3, 0.4], radius = 1 }
      shapes.b = { type = 'disk', center = [0.9, 1.2], radius = 1 })",
                               "1", parts);
    CHECK(lens.volume == near(2 * pi / 3 - std::sqrt(3) / 2, 1e-12));
    CHECK(lens.boundary == near(4 * pi / 3, 1e-11));
    CHECK(lens.defect < 1e-10);
  }
}

TEST_CASE("a circle in closed form gives what Newton's method does on another path round it") {
  for (const std::string angle : {"s", "2*s"}) {
    const Totals disc =
        totals("domain.shape = 'a'\nshapes.a = { type = 'curve', x = '30 + 0.5*cos(" + angle +
                   ")', y = '0.5*sin(" + angle + ")', s = [0, '" + (angle == "s" ? "2*pi" : "pi") + "'] }",
               "1", 3);
    CHECK(disc.volume == near(pi / 4, 1e-11));
    CHECK(disc.boundary == near(pi, 1e-10));
  }
}

TEST_CASE("an interface is found from its formula, however that is written") {
  for (const char* test : {"(x - 0.2)^2 + (y - 0.1)^2 < 0.25", "sqrt((x - 0.2)^2 + (y - 0.1)^2)/0.5 <= 1",
                           "exp(-(x - 0.2)^2 - (y - 0.1)^2) > exp(-0.25)"}) {
    CAPTURE(test);
    const Totals found = totals(square, "if(" + std::string(test) + ", 5, 1)");
    CHECK(smallest_material(found) == near(pi / 4, 1e-11));
    CHECK(found.interface == near(pi, 1e-10));
  }
  const Totals diamond = totals(square, "if(abs(x - 0.1) + abs(y) < 0.5, 5, 1)");
  CHECK(smallest_material(diamond) == near(0.5, 1e-13));
  CHECK(diamond.interface == near(2 * std::sqrt(2), 1e-13));
  CHECK(smallest_material(totals(square, "if(y < 0.3*sin(5*pi*x) - 0.5, 5, 1)")) == near(1, 1e-10));
}

TEST_CASE("an inclusion far smaller than the patches is not missed") {
  CHECK(smallest_material(totals(square, "if((x - 0.37)^2 + (y - 0.11)^2 < 1e-10, 5, 1)")) ==
        near(pi * 1e-10, 1e-8));
  // The area of a superellipse is 4 gamma(5/4)^2 / gamma(3/2) a^2.
  CHECK(smallest_material(totals(square, "if((x - 0.37)^4 + (y - 0.11)^4 < 1e-12, 5, 1)")) ==
        near(4 * std::pow(std::tgamma(1.25), 2) / std::tgamma(1.5) * 1e-6, 1e-7));
}

TEST_CASE("the two sides of a thin layer, and of a slanted slit, are parts of their own") {
  const Totals layer = totals(square, "if(0.3 < x + 2*y < 0.300001, 5, 1)");
  CHECK(layer.most_parts == 3);
  CHECK(smallest_material(layer) == near(1e-6, 1e-8));
  const Totals slit = totals(R"(domain.shape = 'a'
    shapes.a = { type = 'polygon', points = [[0, 0], [1, 0.6], [1, 1], [-1, 1], [-1, -1], [1, -1], [1, 0.6]] })");
  CHECK(slit.most_parts == 2);
  CHECK(slit.boundary == near(8 + 2 * std::hypot(1, 0.6), 1e-13));
}

TEST_CASE("solids that are cut at any angle have their volumes and areas") {
  const double height = std::sqrt(0.75);
  const Totals ring = totals(R"(domain.shape = 'a - b'
    shapes.a = { type = 'ball', center = [0, 0, 0], radius = 1 }
    shapes.b = { type = 'cylinder', from = [-1, -2, -3], to = [1, 2, 3], radius = 0.5 })",
                             "1", 1, 1e-7);
  CHECK(ring.volume == near(4 * pi / 3 * std::pow(height, 3), 1e-6));
  CHECK(ring.boundary == near(6 * pi * height, 1e-6));
  CHECK(ring.defect < 1e-5);

  const Totals crossed = totals(R"(domain.shape = 'a * b'
    shapes.a = { type = 'cylinder', from = [0, 0, -2], to = [0, 0, 2], radius = 1 }
    shapes.b = { type = 'cylinder', from = [-1.2, -1.6, 0], to = [1.2, 1.6, 0], radius = 1 })",
                                "1", 1, 1e-7);
  CHECK(crossed.volume == near(16.0 / 3, 1e-6));
  CHECK(crossed.boundary == near(16, 1e-6));

  const Totals rod = totals(R"(domain.shape = 'a'
    shapes.a = { type = 'cylinder', from = [0, 0, 0], to = [1, 2, 2], radius = 0.4 })",
                            "1", 1, 1e-7);
  CHECK(rod.volume == near(pi * 0.16 * 3, 1e-6));
  CHECK(rod.boundary == near(2 * pi * 0.4 * 3.4, 1e-6));

  const Totals extruded = totals(
      "domain = { shape = 'a', z = [0, 2] }\nshapes.a = { type = 'disk', center = [0, 0], radius = 1 }",
      "if(x^2 + y^2 + (z - 1)^2 < 0.25, 5, 1)", 1, 1e-9);
  CHECK(extruded.boundary == near(6 * pi, 1e-8));
  CHECK(smallest_material(extruded) == near(pi / 6, 1e-8));
  CHECK(extruded.interface == near(pi, 1e-8));
}

TEST_CASE("an enclosure holds every value of its operation") {
  Random random(3);
  for (int op = static_cast<int>(Op::negate); op <= static_cast<int>(Op::select); ++op)
    for (int trial = 0; trial < 200; ++trial) {
      std::array<Interval, 3> ranges;
      std::array<double, 3> values{};
      for (int k = 0; k < 3; ++k) {
        const bool whole = random.below(4) == 0;
        ranges[k].lo = whole ? random.below(7) - 3 : random.uniform(-4, 4);
        ranges[k].hi = ranges[k].lo + (whole ? 0 : std::pow(10, random.uniform(-2, 1)));
        values[k] = random.uniform(ranges[k].lo, ranges[k].hi);
      }
      const double value = apply(static_cast<Op>(op), values[0], values[1], values[2]);
      const Interval range = enclose(static_cast<Op>(op), ranges[0], ranges[1], ranges[2]);
      CAPTURE(op);
      const double slack = 1e-14 * std::abs(value);
      if (std::isfinite(value)) CHECK((range.lo - slack <= value && value <= range.hi + slack));
    }
}

TEST_CASE("no boundary is lost where a circle is tangent to the edge of a flat cell") {
  const weak::FixedPatches problem(R"(unknowns = ['u']
    equations = ['laplace(u) = 1']
    conditions = ['u = 0 on boundary']
    domain.shape = 'a - b'
    shapes.a = { type = 'box', min = [0, 0], max = [10, 10] }
    shapes.b = { type = 'disk', center = [5.5, 6.5], radius = 0.2 })");
  const Partition strip(*problem.engine.arrangement, {{4.6, 6.47, 0}, {5.4, 6.52, 0}});
  double length = 0;
  for (const Partition::Skin& skin : strip.rules({6, 1e-13}).skins)
    if (skin.kind == Partition::Skin::Kind::boundary)
      length += std::reduce(skin.points.weights.begin(), skin.points.weights.end());
  CHECK(length == near(0.2 * (std::asin(0.15) + std::asin(0.1)), 1e-11));
}

TEST_CASE("a condition that changes on a slanted plane has its own cap of a ball") {
  const weak::FixedPatches problem(R"(unknowns = ['u']
    equations = ['laplace(u) = 0']
    conditions = ['u = 1 on boundary where x + 2*y + 2*z > 1.5', 'u_n = 0 on boundary where x + 2*y + 2*z <= 1.5']
    domain.shape = 'a'
    shapes.a = { type = 'ball', center = [0, 0, 0], radius = 1 })");
  for (const int parts : {1, 2}) {
    double area = 0;
    for (const weak::MeshPatch& patch : problem.mesh(parts, 4))
      for (const Partition::Skin& skin : patch.partition->rules({6, 1e-10}).skins)
        if (skin.conditions == std::vector{0})
          area += std::reduce(skin.points.weights.begin(), skin.points.weights.end());
    CHECK(area == near(pi, 1e-9));
  }
}

TEST_CASE("extruded and revolved shapes, upright and slanted") {
  const auto check = [](const std::string& shapes, double volume, double area, double accuracy) {
    CAPTURE(shapes);
    const Totals found = totals("domain.shape = 'a'\n[shapes]\n" + shapes, "1", 1, accuracy / 10);
    CHECK(found.volume == near(volume, accuracy));
    CHECK(found.boundary == near(area, accuracy));
    CHECK(found.defect < accuracy);
  };
  const std::string plate =
      "f = { type = 'polygon', points = [[0, 0], [2, 0], [2, 1], [0, 1]], fillet = [0, 0.5, 0, 0] }\n"
      "h = { type = 'disk', center = [0.7, 0.5], radius = 0.25 }\na = { type = 'extrude', shape = 'f - h', z "
      "= [1, 2]";
  const double face = 2 - (1 - pi / 4) / 4 - pi / 16, rim = 5 + pi / 4 + pi / 2;
  for (const std::string placed :
       {"", ", rotate = 25, move = [1, 2, 3]", ", rotate = [90, 25, 0]", ", rotate = [20, 30, 0]"})
    check(plate + placed + " }", face, 2 * face + rim, 1e-9);
  const std::string torus =
      "s = { type = 'disk', center = [1, 0], radius = 0.4 }\na = { type = 'revolve', shape = 's'";
  check(torus + ", rotate = [0, 90, 0] }", 2 * pi * pi * 0.16, 4 * pi * pi * 0.4, 1e-5);
  const std::string pencil =
      "s = { type = 'polygon', points = [[0, 0], [3, 0], [3, 1], [0, 5]] }\na = { type = 'revolve', shape = "
      "'s'";
  check(pencil + " }", 21 * pi, 30 * pi, 1e-4);
  check(pencil + ", rotate = [20, 30, 0] }", 21 * pi, 30 * pi, 1e-3);
  check("a = { type = 'box', min = [0, 0, 0], max = [1, 2, 3], rotate = [10, 20, 30] }", 6, 22, 1e-12);
}

TEST_CASE("a mesh is integrated exactly where it has few facets, and as a curve where it has many") {
  for (const int cells : {2, 24}) {
    CAPTURE(cells);
    const double accuracy = cells == 2 ? 1e-11 : 1e-4;
    const FacetList ball = testing::ball_mesh(cells);
    double volume = 0, area = 0;
    for (const FacetList::Triangle& triangle : ball.triangles) {
      const auto [a, b, c] = triangle.vertices;
      const Vector3 twice = Facet{{ball.vertices[a], ball.vertices[b], ball.vertices[c]}}.area();
      volume += std::abs(dot(twice, ball.vertices[a])) / 6;
      area += length(twice) / 2;
    }
    const std::string shape = "shapes.ball = " + testing::surface_entry(ball, ", rotate = [10, 20, 30]");
    const Totals solid = totals("domain.shape = 'ball'\n" + shape, "1", 2, accuracy / 10);
    CHECK(solid.volume == near(volume, accuracy));
    CHECK(solid.boundary == near(area, 2 * accuracy));
    CHECK(solid.defect < 2 * accuracy);
    const Totals material = totals("domain = { x = [-2, 2], y = [-2, 2], z = [-2, 2] }\n" + shape,
                                   "if(inside(ball), 2, 1)", 2, accuracy / 10);
    CHECK(smallest_material(material) == near(volume, 2 * accuracy));
    CHECK(material.interface == near(area, 4 * accuracy));
  }
}

TEST_CASE("the two sides of a narrow, slanted gap in a mesh are parts of their own") {
  FacetList both = testing::cube_mesh(1, std::identity());
  const int count = static_cast<int>(both.vertices.size());
  for (int k = 0; k < count; ++k) both.vertices.push_back(both.vertices[k] + Vector3{2.001, 0, 0});
  for (const auto& [vertices, group] : std::vector(both.triangles))
    both.triangles.push_back({{vertices[0] + count, vertices[1] + count, vertices[2] + count}});
  const Totals found =
      totals("domain.shape = 'a'\nshapes.a = " + testing::surface_entry(both, ", rotate = 40"), "1", 3);
  CHECK(found.volume == near(16, 1e-12));
  CHECK(found.most_parts == 2);
}

TEST_CASE("the edges of a solid are named where it is re-entrant, or its conditions change") {
  const auto ridges = [](const std::string& conditions, const std::string& shapes) {
    const Model model = model_from_text("unknowns = 'u'\nequations = 'laplace(u) = 1'\nconditions = [" +
                                        conditions + "]\ndomain.shape = 'a'\n[shapes]\n" + shapes);
    return Arrangement(model).ridges();
  };
  const std::string notched =
      "s = { type = 'polygon', points = [[0, 0], [2, 0], [1, 1], [2, 2], [0, 2]], fillet = [0.5, 0, 0, 0, 0] "
      "}\n"
      "a = { type = 'extrude', shape = 's', z = [0, 1] }";
  CHECK(ridges("'u = 0 on boundary'", notched) == std::vector<Brick>{{{1, 1, 0}, {1, 1, 1}}});
  CHECK(ridges("'u = 0 at x = 0', 'u_n = 0 elsewhere'", notched).size() == 3);
  const FacetList waisted =
      testing::cube_mesh(2, [](const Vector3& p) { return moved(p, 0, p[0] * (1 + std::abs(p[2]))); });
  CHECK(ridges("'u = 0 on boundary'", "a = " + testing::surface_entry(waisted)) ==
        std::vector<Brick>{{{-1, -1, 0}, {-1, 1, 0}}, {{1, -1, 0}, {1, 1, 0}}});
}
