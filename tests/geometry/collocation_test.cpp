#include <doctest/doctest.h>

#include <algorithm>

#include "core/sampling.h"
#include "tests/geometry/shapes.h"

using namespace jetspan::detail;
using namespace jetspan::detail::testing;

namespace {

using Column = std::vector<double>;

/// The largest ratio, over polynomials of total degree below `count`, of the value at one of `others` to the
/// root mean square on `points`. It is what a least-squares fit on `points` can magnify an error by.
///
/// The polynomials are made orthonormal on `points` by Arnoldi's method, which stays stable on any region.
double magnification(Points points, const Points& others, const Box& box, int count) {
  const Index own = points.size();
  points.append(others);
  std::vector<Column> basis{Column(points.size(), 1.0)};
  std::vector<std::pair<int, int>> origin{{0, 0}};  // Each column's degree, and the last axis that raised it.
  const auto dot = [&](const Column& a, const Column& b) {
    return std::inner_product(a.begin(), a.begin() + own, b.begin(), 0.0) / static_cast<double>(own);
  };
  for (std::size_t parent = 0; parent < basis.size() && origin[parent].first + 1 < count; ++parent)
    for (int axis = origin[parent].second; axis < box.dimension(); ++axis) {
      Column next = basis[parent];
      for (Index i = 0; i < points.size(); ++i)
        next[i] *= (points[i][axis] - box.center(axis)) / box.width(axis);
      for (int pass = 0; pass < 2; ++pass)
        for (const Column& earlier : basis) {
          const double share = dot(next, earlier);
          for (Index i = 0; i < points.size(); ++i) next[i] -= share * earlier[i];
        }
      const double norm = std::sqrt(dot(next, next));
      for (double& value : next) value /= norm;
      basis.push_back(std::move(next));
      origin.emplace_back(origin[parent].first + 1, axis);
    }
  double worst = 0;
  for (Index i = own; i < points.size(); ++i) {
    double squares = 0;
    for (const Column& column : basis) squares += column[i] * column[i];
    if (!(squares <= worst)) worst = squares;
  }
  return std::sqrt(worst);
}

double magnification(const Domain& domain, const Box& box, int count) {
  const Box tight = domain.overlap(box).value().box;
  const Points points = fill_points(domain, tight, std::vector(box.dimension(), count));
  const Points others = fill_points(domain, tight, std::vector(box.dimension(), count + 3));
  return magnification(points, others, tight, count);
}

}  // namespace

TEST_CASE("Gauss rules integrate polynomials exactly") {
  for (const int n : {1, 2, 7, 40, 301}) {
    const GaussRule& rule = gauss_rule(n);
    CHECK(std::is_sorted(rule.nodes.begin(), rule.nodes.end()));
    double sum = 0;
    for (int i = 0; i < n; ++i) sum += rule.weights[i] * std::pow(rule.nodes[i], 2 * n - 2);
    CHECK(sum * (2 * n - 1) == doctest::Approx(2).epsilon(1e-13));
  }
}

// On an uncut square the figure is 17, so these bounds allow a cut patch to lose about one more digit.
TEST_CASE("Points determine polynomials on cut patches and slivers") {
  const Domain round(disk(0, 0, 1), {}), holes(two_holes(), {}), bird(pigeon(), {});
  CHECK(magnification(bird, bird.bounds(), 14) < 300);
  CHECK(magnification(holes, holes.bounds(), 14) < 300);
  CHECK(magnification(Domain(l_shape(), {}), {{-1e-6, -1}, {1, 1e-6}}, 8) < 300);
  for (const double thickness : {1e-2, 1e-5, 1e-9}) {
    CAPTURE(thickness);
    CHECK(magnification(round, {{1 - thickness, -1}, {2, 1}}, 14) < 300);
    CHECK(magnification(round, {{0.6 - thickness, 0.8 - thickness}, {1, 1}}, 14) < 300);
  }
}

TEST_CASE("Points determine polynomials in three or more dimensions") {
  const std::vector<std::pair<Domain, int>> cases{
      {Domain(nullptr, {{{0, 1}}, {{0, 2}}, time_range}), 8},
      {Domain(pigeon(), {time_range}), 8},
      {Domain(ball_shape("", {0, 0, 0}, 1), {}), 8},
      {Domain(shape_difference(cube(-1, 1), ball_shape("", {0, 0, 0}, 0.7)), {}), 8},
      {Domain(ball_shape("", {0, 0, 0, 0, 0}, 1), {time_range}), 4}};
  for (const auto& [domain, count] : cases) CHECK(magnification(domain, domain.bounds(), count) < 300);
}

TEST_CASE("Ranges give tensor grids, exact faces and normals") {
  const Model model = model_of(nullptr, {{{0.1, 0.7}}, time_range});
  const Box& all = model.domain.bounds();
  const std::array counts{5, 7};
  CHECK(fill_points(model.domain, all, counts).size() == 35);
  const Points ends = locus_points(model, boundary(), all, counts);
  REQUIRE(ends.size() == 14);
  for (Index i = 0; i < ends.size(); ++i) {
    CHECK(ends[i][0] == (i < 7 ? 0.1 : 0.7));
    CHECK((ends.normals[2 * i] == (i < 7 ? -1 : 1) && ends.normals[2 * i + 1] == 0));
  }
  CHECK(locus_points(model, slice({{0, 0.1}}), all, counts).normals[0] == -1);
  CHECK(locus_points(model, slice({{0, 0.3}}), all, counts).normals.empty());
  CHECK(locus_points(model, slice({{1, 0}}), {{0.1, 1e-20}, {0.7, 1}}, counts).empty());
  CHECK(fill_points(model.domain, {{0.1, 0}, {0.7, 1e-20}}, counts).size() == 35);
  CHECK(locus_points(model, boundary(), {{0.2, 0}, {0.6, 1}}, counts).empty());
}

TEST_CASE("A shape times a range has a side and two ends") {
  const Model model = model_of(disk(0, 0, 1), {{{0, 2}}});
  const Points points = locus_points(model, boundary(), model.domain.bounds(), std::array{6, 6, 5});
  CHECK(points.size() == 4 * 10 * 5 + 2 * (2 * 6 * 4));
  CHECK(count_bad_normals(model.domain, points, 1e-9) == 0);
  CHECK(total_weight(points) == doctest::Approx(6 * pi).epsilon(0.01));
  const Points side = locus_points(model, boundary({"disk"}), model.domain.bounds(), std::array{6, 6, 5});
  CHECK(total_weight(side) == doctest::Approx(4 * pi).epsilon(1e-14));
  const Points rule = quadrature(model.domain, model.domain.bounds(), std::array{6, 6, 5});
  double moment = 0;
  for (Index i = 0; i < rule.size(); ++i) moment += rule.weights[i] * rule[i][0] * rule[i][0] * rule[i][2];
  CHECK(moment == doctest::Approx(pi / 2).epsilon(1e-14));
}

TEST_CASE("A polygon with many sides shares its points out") {
  std::vector<std::array<double, 2>> corners(1000);
  // The teeth of a cog are corners, but the sides of a round polygon make four arcs.
  for (const auto& [tooth, count] : {std::pair{1.01, 3000}, std::pair{1.0, 96}}) {
    for (int i = 0; i < 1000; ++i)
      corners[i] = (i % 2 == 0 ? 1 : tooth) * Vector2{std::cos(pi * i / 500), std::sin(pi * i / 500)};
    const Model model = model_of(polygon_shape("", corners));
    CHECK(locus_points(model, boundary(), model.domain.bounds(), std::array{20, 20}).size() == count);
    CHECK(volume(model.domain) == doctest::Approx(500 * tooth * std::sin(pi / 500)).epsilon(1e-13));
  }
}
