// The rules of quadrics' own events, against closed forms and against those that search cell by cell.

#include <doctest/doctest.h>

#include <numbers>
#include <numeric>

#include "core/cut/partition.h"
#include "core/cut/quadric_zeros.h"
#include "core/cut/volume.h"
#include "core/random.h"

using namespace jetspan::detail;
using std::numbers::pi;

namespace {

struct Totals {
  double volume = 0, moment = 0, area = 0, defect = 0;
  Index points = 0;
};

void add_totals(const Arrangement& arrangement, const Brick& brick, int halvings, Totals& found) {
  if (const std::vector<Plane> planes = arrangement.planes_in(brick); !planes.empty()) {
    for (const Brick& half : brick.halves(planes[0])) add_totals(arrangement, half, halvings, found);
    return;
  }
  const Partition partition(arrangement, brick, halvings);
  if (partition.parts().empty()) return;
  const Partition::Rules rules = partition.rules({6, halvings == 0 ? 1e-9 : 1e-6});
  for (const Points& rule : rules.volumes) {
    found.points += rule.size();
    for (Index i = 0; i < rule.size(); ++i) {
      found.volume += rule.weights[i];
      found.moment += rule.weights[i] * std::pow(rule[i][0] + rule[i][1] * rule[i][2], 2);
    }
  }
  for (const Partition::Skin& skin : rules.skins)
    if (skin.kind == Partition::Skin::Kind::boundary)
      found.area += std::reduce(skin.points.weights.begin(), skin.points.weights.end());
  found.defect = std::max(found.defect, rules.defect);
}

Totals totals(const ShapePtr& shape, int halvings = 0) {
  const Arrangement arrangement(bare_model(Domain(shape, {}), 3));
  Totals found;
  add_totals(arrangement, arrangement.bounds(), halvings, found);
  return found;
}

doctest::Approx near(double value, double share) { return doctest::Approx(value).scale(0).epsilon(share); }

void check(const std::string& name, const ShapePtr& shape, double volume, double area) {
  CAPTURE(name);
  const Totals found = totals(shape);
  // Where surfaces touch, their events are known only to the root of rounding.
  CHECK(found.volume == near(volume, 1e-8));
  CHECK(found.area == near(area, 1e-7));
  CHECK(found.defect < 1e-7);
}

ShapePtr rod(Vector3 from, Vector3 to, double radius) { return cylinder_shape("", from, to, radius); }
ShapePtr ball(Vector3 center, double radius) {
  return ball_shape("", {center.begin(), center.end()}, radius);
}

}  // namespace

TEST_CASE("three spheres meet in two points, and two alone in a circle") {
  const auto sphere = [](Vector3 center) {
    return Quadric{center, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {}, -1};
  };
  const Quadric a = sphere({1, 0, 0}), b = sphere({0, 1, 0}), c = sphere({0, 0, 1}), d = sphere({0, 0, 0});
  const Brick brick{{-2, -2, -2}, {2, 2, 2}};
  std::vector<CommonZero> zeros;
  add_common_zeros({&a, &b, &c}, brick, 0, zeros);
  std::ranges::sort(zeros, {}, &CommonZero::point);
  REQUIRE(zeros.size() == 2);
  for (const int axis : all_axes) {
    CHECK(std::abs(zeros[0].point[axis]) < 1e-14);
    CHECK(zeros[1].point[axis] == near(2.0 / 3, 1e-14));
  }
  zeros.clear();
  add_common_zeros({&a, &d, &d}, brick, 1, zeros);
  CHECK(zeros.empty());
  add_common_zeros({&a, &d, &d}, brick, 0, zeros);
  REQUIRE(zeros.size() == 1);
  CHECK(zeros[0].point[0] == near(0.5, 1e-12));
}

TEST_CASE("a rod has its volume and area at any angle, with few points") {
  for (const Vector3& end :
       {Vector3{1, 2, 2}, {0, 1.8, 2.4}, {1.8, 0, 2.4}, {1.8, 2.4, 0}, {3, 1e-5, 0}, {1e-3, 1e-7, 3}})
    for (const double radius : {0.4, 1e-3}) {
      CAPTURE(end[0]);
      CAPTURE(radius);
      const double length = std::sqrt(dot(end, end));
      const Totals found = totals(rod({}, end, radius));
      // The accuracy is relative to the bounds, of which the thin rod fills a millionth.
      CHECK(found.volume == near(pi * radius * radius * length, 1e-7));
      CHECK(found.area == near(2 * pi * radius * (length + radius), 3e-7));
      CHECK(found.points < 60000);
    }
}

TEST_CASE("quadrics that touch or meet in symmetry have their volumes and areas") {
  const double height = std::sqrt(0.75);
  check("ring", shape_difference(ball({}, 1), rod({-2, -2, -2}, {2, 2, 2}, 0.5)),
        4 * pi / 3 * std::pow(height, 3), 6 * pi * height);
  for (const Vector3& end : {Vector3{2, 0, 0}, {0, 2, 0}, {0, 0, 2}})
    check("upright ring", shape_difference(ball({}, 1), rod(-1 * end, end, 0.5)),
          4 * pi / 3 * std::pow(height, 3), 6 * pi * height);
  check("crossed", shape_intersection(rod({-2, 0, 0}, {2, 0, 0}, 1), rod({0, -2, 0}, {0, 2, 0}, 1)), 16.0 / 3,
        16);
  check("crossed aslant",
        shape_intersection(rod({-1, -2, -2}, {1, 2, 2}, 1), rod({-2, -1, 2}, {2, 1, -2}, 1)), 16.0 / 3, 16);
  check("capsule", shape_union(rod({}, {1, 2, 2}, 0.5), shape_union(ball({}, 0.5), ball({1, 2, 2}, 0.5))),
        0.75 * pi + pi / 6, 4 * pi);
  check("pipe", shape_difference(rod({}, {1, 2, 2}, 0.5), rod({}, {1, 2, 2}, 0.499)), 3 * pi * 0.999e-3,
        6 * pi * 0.999 + 2 * pi * 0.999e-3);
  check("joined rods", shape_union(rod({}, {2, 4, 4}, 0.5), rod({1, 2, 2}, {3, 6, 6}, 0.5)), 2.25 * pi,
        9.5 * pi);
  check("small void", shape_difference(ball({}, 1), ball({0.3, 0.2, 0.1}, 0.01)), 4 * pi / 3 * (1 - 1e-6),
        4 * pi * (1 + 1e-4));
}

TEST_CASE("on random solids the rules agree with those that search cell by cell") {
  Random random(11);
  for (int trial = 0; trial < 4; ++trial) {
    CAPTURE(trial);
    // Every other solid has round numbers, which make surfaces touch and events coincide.
    const auto number = [&](double lo, double hi) {
      const double value = random.uniform(lo, hi);
      return trial % 2 == 0 ? value : std::round(4 * value) / 4;
    };
    const auto point = [&](double reach) {
      return Vector3{number(-reach, reach), number(-reach, reach), number(-reach, reach)};
    };
    ShapePtr shape = trial % 3 == 0 ? ball({}, 1) : box_shape("", {{-1, -1, -1}, {1, 1, 1}});
    for (int k = 0; k < 2; ++k) {
      const Vector3 from = point(0.8), to = from + point(1.5);
      const double radius = number(0.2, 0.6);
      const ShapePtr other = random.below(3) == 0 || from == to ? ball(from, radius) : rod(from, to, radius);
      shape = random.below(3) == 0 ? shape_union(shape, other) : shape_difference(shape, other);
    }
    const Totals fast = totals(shape), plain = totals(shape, 1);
    // The plain rules are asked for 1e-6 of each cell, and miss an event now and then.
    const double share = 1e-5 + 10 * plain.defect;
    CHECK(fast.volume == near(plain.volume, share));
    CHECK(fast.moment == near(plain.moment, share));
    CHECK(fast.area == near(plain.area, share));
    CHECK(fast.defect < 1e-8);
  }
}
