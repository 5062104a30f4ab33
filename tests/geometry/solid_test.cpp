#include <doctest/doctest.h>

#include "core/sampling.h"
#include "tests/geometry/shapes.h"

using namespace jetspan::detail;
using namespace jetspan::detail::testing;

namespace {

ShapePtr ball(int dimension, double radius = 1) {
  return ball_shape("ball", std::vector(dimension, 0.0), radius);
}
ShapePtr pipe() { return cylinder_shape("pipe", {0, 0, -1}, {0, 0, 1}, 0.4); }
ShapePtr slanted_rod() { return cylinder_shape("rod", {0, 0, 0}, {1, 2, 2}, 0.2); }

struct Known {
  ShapePtr shape;
  double volume;
  double tolerance;  ///< Looser where sections have kinks, which the nested rule does not follow.
};

std::vector<Known> known_solids() {
  return {{ball(3), 4 * pi / 3, 1e-12},
          {shape_difference(cube(-1, 1), ball(3, 0.5)), 8 - pi / 6, 1e-12},
          {shape_difference(cube(-1, 1), pipe()), 8 - 0.32 * pi, 1e-12},
          {shape_difference(cube(-1, 1), cube(0, 1, "notch")), 7, 1e-14},
          {shape_union(cube(0, 1), box_shape("top", {{0.2, 0.2, 1}, {0.6, 0.7, 2}})), 1.2, 1e-14},
          {shape_union(cube(-1, 1), cylinder_shape("pin", {1, 0, 0}, {2, 0, 0}, 0.5)), 8 + pi / 4, 1e-12},
          {shape_difference(ball(3), ball(3, 0.99)), 4 * pi / 3 * (1 - 0.99 * 0.99 * 0.99), 1e-3},
          {shape_intersection(ball(3), cube(0, 2)), pi / 6, 1e-12},
          {slanted_rod(), 0.12 * pi, 1e-2}};
}

}  // namespace

TEST_CASE("the volume of a ball with a slanted bore has all of its digits") {
  const Domain ring(
      shape_difference(ball_shape("a", {0, 0, 0}, 1), cylinder_shape("c", {-2, -2, -2}, {2, 2, 2}, 0.5)), {});
  CHECK(volume(ring) == doctest::Approx(4 * std::numbers::pi / 3 * std::pow(0.75, 1.5)).epsilon(1e-10));
}

TEST_CASE("Solids have the right volume, points and normals") {
  int index = 0;
  for (const auto& [shape, exact, tolerance] : known_solids()) {
    CAPTURE(index);
    ++index;
    const Model model = model_of(shape);
    const Domain& domain = model.domain;
    CHECK(std::abs(volume(domain) / exact - 1) < tolerance);
    CHECK(std::abs(total_weight(quadrature(domain, domain.bounds(), std::array{20, 20, 2})) / exact - 1) <
          tolerance);
    const std::array counts{7, 8, 9};
    const Points inner = fill_points(domain, domain.bounds(), counts);
    CHECK(inner.size() >= 200);
    CHECK(inner.size() <= 1000);
    CHECK(count_outside(domain, inner) == 0);
    CHECK(total_weight(inner) / exact == doctest::Approx(1).epsilon(0.1));
    const Points surface = locus_points(model, boundary(), domain.bounds(), counts);
    CHECK(surface.size() >= 150);
    CHECK(count_bad_normals(domain, surface, 1e-9) == 0);
  }
}

TEST_CASE("Every point of a solid lies in the overlap of any box that holds it") {
  Random random(5);
  for (const Known& known : known_solids()) {
    const Model model = model_of(known.shape);
    const Points points = sample_locus(model, boundary(), 60, jetspan::Sampling::random, random);
    for (Index i = 0; i < points.size(); ++i) {
      Box box{{points[i].begin(), points[i].end()}, {points[i].begin(), points[i].end()}};
      const double size = std::pow(10.0, -random.uniform(0, 10));
      for (int axis = 0; axis < 3; ++axis) {
        box.lo[axis] -= size * random.uniform(0.1, 1);
        box.hi[axis] += size * random.uniform(0.1, 1);
      }
      const auto shared = model.domain.overlap(box);
      REQUIRE(shared);
      for (int axis = 0; axis < 3; ++axis)
        CHECK((shared->box.lo[axis] - 1e-13 <= points[i][axis] &&
               points[i][axis] <= shared->box.hi[axis] + 1e-13));
      CHECK(fill_points(model.domain, shared->box, std::array{4, 4, 4}).size() >= 34);
      CHECK(locus_points(model, boundary(), shared->box, std::array{4, 4, 4}).size() >= 12);
    }
  }
}

TEST_CASE("A cylinder's parts have their own names") {
  for (const ShapePtr& shape : {pipe(), slanted_rod()}) {
    const Model model = model_of(shape);
    const std::string name = model.domain.part_names()[0];
    CHECK(model.domain.part_names() == std::vector{name, name + ".side", name + ".from", name + ".to"});
    const std::array axis =
        name == "pipe" ? std::array{0.0, 0.0, 1.0} : std::array{1 / 3.0, 2 / 3.0, 2 / 3.0};
    for (const auto& [part, along] : {std::pair{".side", 0}, std::pair{".from", -1}, std::pair{".to", 1}}) {
      const Points points =
          locus_points(model, boundary({name + part}), model.domain.bounds(), std::array{6, 6, 6});
      CHECK(points.size() >= 36);
      for (Index i = 0; i < points.size(); ++i)
        CHECK(std::abs(std::inner_product(axis.begin(), axis.end(), &points.normals[3 * i], 0.0) - along) <
              1e-14);
    }
  }
}

TEST_CASE("Faces that cancel leave no film, and a slice in a face has its normal") {
  const Model model = model_of(shape_difference(cube(-1, 1), pipe()));
  CHECK_FALSE(model.domain.contains(std::array{0.0, 0.0, 1.0}));
  CHECK(model.domain.contains(std::array{0.4, 0.0, 1.0}));
  CHECK(model.domain.chords(std::array{0.0, 0.0, 1.0}, 0).size() == 2);
  CHECK(locus_points(model, boundary({"pipe.to"}), model.domain.bounds(), std::array{6, 6, 6}).empty());
  const Points top = locus_points(model, slice({{2, 1}}), model.domain.bounds(), std::array{6, 6, 6});
  CHECK(top.size() >= 36);
  CHECK(count_bad_normals(model.domain, top, 1e-9) == 0);
  CHECK(Domain(shape_difference(cube(-1, 1), cube(0, 1)), {}).corners(2) == std::vector{0.0});
}

TEST_CASE("Each corner that a ball leaves of a cube gets points") {
  const Domain domain(shape_difference(cube(-1, 1), ball(3, 1.731)), {});
  const Points points = fill_points(domain, domain.bounds(), std::array{8, 8, 8});
  std::array<int, 8> per_corner{};
  for (Index i = 0; i < points.size(); ++i)
    ++per_corner[4 * (points[i][0] > 0) + 2 * (points[i][1] > 0) + (points[i][2] > 0)];
  for (const int count : per_corner) CHECK(count >= 48);
}

TEST_CASE("Balls in many dimensions get their full count") {
  for (const int dimension : {5, 9}) {
    const Model model = model_of(ball(dimension), {time_range});
    const std::vector counts(dimension + 1, 4);
    const Index functions = (dimension + 2) * (dimension + 3) * (dimension + 4) / 6;
    const Points inner = fill_points(model.domain, model.domain.bounds(), counts);
    CHECK(inner.size() == static_cast<Index>(std::ceil(1.7 * static_cast<double>(functions))));
    CHECK(count_outside(model.domain, inner) == 0);
    const Points surface = locus_points(model, boundary(), model.domain.bounds(), counts);
    CHECK(surface.size() >= 2 * functions);
    CHECK(count_bad_normals(model.domain, surface, 1e-9) == 0);
    CHECK(locus_points(model, slice({{dimension, 0}}), model.domain.bounds(), counts).normals.empty());
  }
}

TEST_CASE("Intervals combine as shapes do") {
  const Model model = model_of(shape_difference(box_shape("rod", {{0}, {3}}), ball_shape("gap", {1.5}, 0.5)));
  CHECK(volume(model.domain) == doctest::Approx(2));
  CHECK(fill_points(model.domain, model.domain.bounds(), std::array{5}).size() == 10);
  const Points ends = locus_points(model, boundary(), model.domain.bounds(), std::array{5});
  CHECK(ends.coordinates == std::vector<double>{0, 1, 2, 3});
  CHECK(ends.normals == std::vector<double>{-1, 1, -1, 1});
}
