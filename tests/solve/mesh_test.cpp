#include <doctest/doctest.h>

#include <cmath>

#include "solve/mesh/faces.h"
#include "tests/solve/fixed_mesh.h"

using namespace jetspan;
using namespace jetspan::detail;
using namespace jetspan::detail::least_squares;

TEST_CASE("the first mesh has an edge on a jump, and its halves meet in faces") {
  const Model model =
      scalar_model("'laplace(u) = if(x < 0.3, 1, 0)'", "'u = 0 on boundary'", "x = [0, 1], y = [0, 2]");
  Mesh mesh = initial_mesh(model, model.domain.bounds(), {4, 4});
  REQUIRE(mesh.size() == 2);
  CHECK(mesh[0].box.hi[0] == doctest::Approx(0.3));
  const Mesh halves = split(model.domain, {mesh[1]}, 1);
  mesh = {mesh[0], halves.at(0), halves.at(1)};
  double share = 0;
  for (const Cell& cell : mesh) share += volume_share(model.domain, cell.box);
  CHECK(share == doctest::Approx(1));
  const std::vector<Face> faces = find_faces(model, mesh);
  CHECK(faces.size() == 3);
  for (const Face& face : faces)
    CHECK(mesh[face.lower].box.hi[face.axis] == mesh[face.upper].box.lo[face.axis]);
}

TEST_CASE("only a tiny cell has its indicator discounted") {
  const Model model = scalar_model("'laplace(u) = 1'", "'u = 0 on boundary'", "x = [0, 1], y = [0, 1]");
  CHECK(importance(model, {{0, 0}, {1e-6, 1}}) == 1);
  CHECK(importance(model, {{0, 0}, {1e-6, 1e-6}}) < 1e-3);
}
