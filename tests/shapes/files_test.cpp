// Drawings and surface files, as programs write them, against areas and volumes in closed form.

#include <fmt/format.h>

#include <cstring>
#include <numbers>

#include "core/collocation.h"
#include "core/geometry/primitive.h"
#include "core/geometry/region.h"
#include "core/random.h"
#include "io/problem_file.h"
#include "tests/support/front.h"
#include "tests/support/meshes.h"

using namespace jetspan::detail;
using namespace jetspan::testing;
using std::numbers::pi;

namespace {

using Names = std::vector<std::string>;

/// As a solution file would give it back.
Domain domain_of(const std::string& file, const std::string& contents, const std::string& more = "") {
  const Scratch scratch;
  scratch.write(file, contents);
  const char* type = file.ends_with("csv")                            ? "polygon"
                     : file.ends_with("stl") || file.ends_with("obj") ? "surface"
                                                                      : "drawing";
  const Description stated =
      read_problem_text(fmt::format("unknowns = 'u'\nequations = 'laplace(u) = 1'\nconditions = 'u = 0 on "
                                    "boundary'\ndomain.shape = 'p'\n"
                                    "shapes.p = {{ type = '{}', file = '{}'{} }}",
                                    type, file, more),
                        "problem.toml", scratch.folder());
  const Box bounds = compile(stated, Purpose::evaluating).model.domain.bounds();
  Domain kept = compile(read_problem_text(problem_text(stated), "kept", std::nullopt), Purpose::evaluating)
                    .model.domain;
  CHECK(kept.bounds() == bounds);
  return kept;
}

void check_refused(const std::string& file, const std::string& contents, const std::string& part,
                   const std::string& more = "") {
  check_contains(refusal([&] { domain_of(file, contents, more); }), part);
}

doctest::Approx near(double value, double share = 1e-13) {
  return doctest::Approx(value).scale(0).epsilon(share);
}

/// Its words, each on a line.
std::string dxf(const std::string& entities, const std::string& before = "") {
  std::istringstream words(before + " 0 SECTION 2 ENTITIES " + entities + " 0 ENDSEC 0 EOF");
  std::string text;
  for (std::string word; words >> word;) text += "  " + word + "\r\n";
  return text;
}

std::string line(double x0, double y0, double x1, double y1) {
  return fmt::format(" 0 LINE 8 0 10 {} 20 {} 11 {} 21 {} ", x0, y0, x1, y1);
}

const std::string frame = " 0 LWPOLYLINE 8 frame 70 1 10 -5 20 -5 10 5 20 -5 10 5 20 5 10 -5 20 5 ";

std::string svg(const std::string& elements) {
  return "<?xml version='1.0'?>\n<svg xmlns='http://www.w3.org/2000/svg'>\n" + elements + "</svg>";
}

std::string text_stl(const FacetList& list, const std::string& name = "") {
  std::string text = "solid " + name + "\n";
  for (const FacetList::Triangle& triangle : list.triangles) {
    text += " facet normal 0 0 0\n  outer loop\n";
    for (const int k : triangle.vertices)
      text += fmt::format("   vertex {:+e} {:e} {:e}\n", list.vertices[k][0], list.vertices[k][1],
                          list.vertices[k][2]);
    text += "  endloop\n endfacet\n";
  }
  return text + "endsolid " + name + "\n";
}

std::string binary_stl(const FacetList& list) {
  std::string bytes = "solid, says the header";
  bytes.resize(80, ' ');
  const auto add = [&](auto value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); };
  add(static_cast<std::uint32_t>(list.triangles.size()));
  for (const FacetList::Triangle& triangle : list.triangles) {
    bytes.append(12, '\0');
    for (const int k : triangle.vertices)
      for (const double coordinate : list.vertices[k]) add(static_cast<float>(coordinate));
    add(std::uint16_t{0});
  }
  return bytes;
}

FacetList cube(double half, Vector3 center = {}) {
  return cube_mesh(1, [&](const Vector3& point) { return center + half * point; });
}

}  // namespace

TEST_CASE("loose lines and arcs join in any order and direction, with repeats and rounded ends") {
  const std::string slot = line(2, 1, 0, 1) +
                           " 0 ARC 8 round-end 10 2 20 0 40 1 50 270 51 90 0 TEXT 1 note " +
                           line(0, -1, 0, 1) + line(0, -1, 2, -1) + line(2, -1, 0, -1) + line(0, 1, 0, 1);
  const Domain domain = domain_of("a.dxf", dxf(slot));
  CHECK(volume(domain) == near(4 + pi / 2));
  CHECK(domain.part_names() == Names{"p", "p.layer_0", "p.round_end"});
  CHECK(volume(domain_of("a.DXF", "\xEF\xBB\xBF" + dxf(slot),
                         ", scale = 0.001, rotate = 33, move = [1e-3, 0]")) == near((4 + pi / 2) * 1e-6));
  const Domain rounded = domain_of(
      "a.dxf", dxf(line(0, 0, 1, 0) + line(0, 0.00001, 0.5, 0.86603) + " 0 ARC 10 0 20 0 40 1 50 0 51 60"));
  CHECK(volume(rounded) == near(pi / 6, 2e-5));
}

TEST_CASE("bulges, ellipses and splines of a DXF file are exact") {
  CHECK(volume(domain_of("a.dxf", dxf("0 LWPOLYLINE 70 1 10 0 20 0 42 -1 10 2 20 0 42 -1"))) == near(pi));
  CHECK(volume(domain_of(
            "a.dxf",
            dxf("0 POLYLINE 70 1 0 VERTEX 10 0 20 0 42 1 0 VERTEX 10 2 20 0 0 VERTEX 10 1 20 1 0 SEQEND"))) ==
        near(1 + pi / 2));
  CHECK(volume(domain_of("a.dxf", dxf("0 ELLIPSE 10 1 20 1 11 3 21 4 40 0.5 41 0 42 6.283185307"))) ==
        near(12.5 * pi));
  const std::string circle = fmt::format(
      "0 SPLINE 71 2 40 0 40 0 40 0 40 1 40 1 40 2 40 2 40 2 41 1 41 {0} 41 1 41 {0} 41 1 "
      "10 1 20 0 10 1 20 1 10 0 20 1 10 -1 20 1 10 -1 20 0",
      std::sqrt(0.5));
  CHECK(volume(domain_of("a.dxf", dxf(circle + line(-1, 0, 1, 0)))) == near(pi / 2));
  // A uniform quadratic B-spline round a square cuts 1/6 off each of its corners.
  CHECK(volume(domain_of(
            "a.dxf",
            dxf("0 SPLINE 71 2 40 0 40 1 40 2 40 3 40 4 40 5 40 6 40 7 40 8 10 1 20 1 10 -1 20 1 10 -1 20 -1 "
                "10 1 20 -1 10 1 20 1 10 -1 20 1"))) == near(4 - 4.0 / 6));
  const Domain mirrored =
      domain_of("a.dxf", dxf("0 ARC 10 -1 20 0 40 1 50 90 51 270 230 -1" + line(1, -1, 1, 1)));
  CHECK(mirrored.bounds().hi[0] == near(2));
}

TEST_CASE("blocks are inserted, and what is not an outline is left out") {
  const std::string before =
      "0 SECTION 2 TABLES 0 LTYPE 2 CENTER 73 4 0 LAYER 2 axes 6 CENTER 0 LAYER 2 old 62 -7 0 ENDSEC 0 "
      "SECTION 2 BLOCKS "
      "0 BLOCK 2 Hole 10 1 20 1 0 CIRCLE 8 0 10 1 20 1 40 0.25 0 ENDBLK 0 BLOCK 2 pair 0 INSERT 8 0 2 hole "
      "70 2 44 2 0 ENDBLK 0 ENDSEC";
  const std::string entities =
      frame +
      "0 INSERT 8 holes 2 pair 10 1 20 0 41 2 50 90 0 LINE 8 axes 10 -9 11 9 0 CIRCLE 8 old 40 6 "
      "0 CIRCLE 67 1 40 6 0 DIMENSION 2 *D1";
  const Domain domain = domain_of("a.dxf", dxf(entities, before));
  CHECK(volume(domain) == near(100 - pi / 4));
  CHECK(domain.part_names() == Names{"p", "p.frame", "p.holes"});
  CHECK_FALSE(domain.contains(Vector2{1, 4.45}));
  CHECK(volume(domain_of("a.dxf", dxf(entities, before), ", only = 'holes'")) == near(pi / 4));
  CHECK(volume(domain_of("a.dxf", dxf(frame + "0 CIRCLE 40 2 0 CIRCLE 40 1"))) == near(100 - 3 * pi));
  const DrawingFile file =
      read_dxf("a", dxf(entities, "0 SECTION 2 HEADER 9 $INSUNITS 70 4 0 ENDSEC " + before));
  CHECK(file.units == "millimetres");
  CHECK(file.ignored == "1 DIMENSION, 1 dashed, 1 hidden, 1 in paper space");
}

TEST_CASE("a hole that is smaller than the gaps that are closed is kept") {
  CHECK_FALSE(domain_of("a.dxf", dxf(frame + "0 CIRCLE 40 1e-4")).contains(Vector2{5e-5, 0}));
  check_refused("a.dxf", dxf(frame + line(0, 0, 1e-4, 0)), "too small to be joined");
}

TEST_CASE("a faulty drawing is refused with its place") {
  check_refused("a.dxf", dxf(line(0, 0, 1, 0) + line(1, 0, 0, 1) + line(0, 1, 0, 0.01)),
                "a line of 'layer_0' (line 6) ends at (0, 0), and the nearest loose end is 0.01 away");
  check_refused("a.dxf", dxf(frame + "0 CIRCLE 10 5 40 1"), "crosses or touches itself at (5, ");
  check_refused("a.dxf", dxf("0 LWPOLYLINE 70 1 10 0 20 0 10 2 20 2 10 2 20 0 10 0 20 2"),
                "itself at (1, 1)");
  check_refused("a.dxf", dxf(frame + line(-5, -5, 5, 5)), "more than two lines meet at (");
  check_refused("a.dxf", dxf("0 CIRCLE 40 1,5"),
                "a.dxf:8: '1,5' is no finite number; save the file with decimal points");
  check_refused("a.dxf", dxf("0 TEXT 1 a"), "no outline; ignored: 1 TEXT");
  check_refused("a.dxf", dxf("0 INSERT 2 a", "0 SECTION 2 BLOCKS 0 BLOCK 2 a 0 INSERT 2 a 0 ENDBLK 0 ENDSEC"),
                "contains itself");
  check_refused("a.dxf", dxf(frame), "no outline under 'fram'; did you mean 'frame'", ", only = 'fram'");
  check_refused("a.svg", svg("<path d='M0 0L1 0 1'/>"), "a.svg:3: a number is expected at the end");
  check_refused("a.svg", svg("<g id='a'><use href='#a'/></g>"), "contains itself");
  check_refused("a.svg", "<svg><g></svg>", "not valid XML");
}

TEST_CASE("an SVG's paths, shapes and nested transforms") {
  const auto area = [](const std::string& elements) { return volume(domain_of("a.svg", svg(elements))); };
  CHECK(area("<path d='M0,0h2v1H0zm.5.25 1 0 0 .5-1 0z'/>") == near(1.5));
  CHECK(area("<path d='M0 0a2 1 30 110 2A2 1 30 0 1 0 0'/>") == near(2 * pi));
  CHECK(area("<path d='M0 0A.1 .1 0 0 0 2 0z'/>") == near(pi / 2));
  CHECK(area("<path d='M0 0Q1 2 2 0T4 0V-3H0z'/>") == near(12));
  CHECK(area("<path d='M0 0C0 1 1 1 1 0S2-1 2 0v-2H0z'/>") == near(4));
  CHECK(area("<rect width='4' height='2' rx='0.5'/><text>a</text><circle r='9' style='fill:none; display : "
             "none'/>") == near(7 + pi / 4));
  CHECK(area("<g transform='rotate(20 1 1) skewX(30)'><g transform='matrix(2,0,0,-3,1,1)'><ellipse rx='1' "
             "ry='2'/></g></g>") == near(12 * pi));
  CHECK(area("<svg width='4' height='4' viewBox='0 0 2 1'><polygon points='0,0 1,0 0,1'/></svg>") == near(2));
  const Domain domain =
      domain_of("a.svg", svg("<defs><circle id='c' r='1'/></defs><rect id='plate' width='10' height='4'/>"
                             "<g id='holes'><use href='#c' x='2' y='2'/><circle cx='6' cy='2' r='1'/></g>"));
  CHECK(domain.bounds() == Box{{0, -4}, {10, 0}});
  CHECK(domain.part_names() == Names{"p", "p.plate", "p.holes", "p.c"});
  CHECK(
      domain_of("a.svg", svg("<rect width='4' height='4' transform='scale(.5)' transform-origin='2px 2px'/>"))
          .bounds() == Box{{1, -3}, {3, -1}});
  check_refused("a.svg", svg("<circle r='1' transform='scale(2)' transform-origin='center'/>"),
                "transform-origin");
  CHECK(read_svg("a", "<svg width='20mm' viewBox='0 0 200 100'/>").units == "0.1 mm");
}

TEST_CASE("a polygon from a table, with fillets") {
  const std::string ell = "x;y\n0;0\n2;0\n2;1\n1;1\n1;2\n0;2\n0;0\n";
  CHECK(volume(domain_of("a.csv", ell, ", fillet = 0.5")) == near(3 - (1 - pi / 4)));
  CHECK(volume(domain_of("a.csv", ell, ", scale = 2, fillet = [0, 0, 0, 1, 0, 0, 0]")) ==
        near(12 + (1 - pi / 4)));
  check_refused("a.csv", ell, "the fillets do not fit on the side from (2, 0) to (2, 1)", ", fillet = 0.6");
  check_refused("a.csv", ell, "looks like radians", ", rotate = 'pi/6'");
  constexpr int count = 6000;
  std::string circle = "x,y\n";
  for (int k = 0; k < count; ++k)
    circle += fmt::format("{},{}\n", std::cos(2 * pi * k / count), std::sin(2 * pi * k / count));
  const Domain disk = domain_of("a.csv", circle);
  CHECK(volume(disk) == near(count / 2.0 * std::sin(2 * pi / count)));
  CHECK(disk.region()->outline().size() == 4);
}

TEST_CASE("STL files, whichever way their facets are turned") {
  FacetList list = cube(0.1);
  list.triangles.insert(list.triangles.end(), {list.triangles[3], {{0, 0, 1}}});
  for (const std::string& contents : {binary_stl(list), text_stl(list), binary_stl(list) + "\n"}) {
    const Domain domain = domain_of("a.stl", contents);
    CHECK(domain.bounds().hi == std::vector(3, 0.1));
    CHECK(volume(domain) == near(0.008));
  }
  list.vertices[1][1] += 1e-6;
  CHECK(volume(domain_of("a.stl", text_stl(list))) == near(0.008, 1e-5));
  const Domain several =
      domain_of("a.stl", text_stl(cube(2), "case") + text_stl(cube(1), "air gap") +
                             text_stl(cube(0.5), "core") + text_stl(cube(1, {3, 3, 0}), "case"));
  CHECK(volume(several) == near(64 - 8 + 1 + 8));
  CHECK(several.part_names() == Names{"p", "p.case", "p.air_gap", "p.core"});
  CHECK(volume(domain_of("a.stl", text_stl(cube(1)) + text_stl(cube(1, {2, 0, 0})))) == near(16));

  check_refused("a.stl", text_stl(cube(1)) + text_stl(cube(1, {1, 1, 1})), "passes through itself near (");
  check_refused("a.stl", text_stl(cube(1)) + text_stl(cube(1, {0.7, 0, 0})), "passes through itself near (");
  const FacetList mirrored = cube_mesh(1, [](const Vector3& p) { return Vector3{p[0] + 2, -p[1], p[2]}; });
  const Domain joined = domain_of("a.stl", text_stl(cube(1)) + text_stl(mirrored));
  CHECK(volume(joined) == near(16));
  CHECK(joined.shape()->shell->body_count == 1);
  check_refused("a.stl", binary_stl(cube(1)).substr(0, 500), "cut short");
  list = cube(1);
  list.triangles.pop_back();
  check_refused("a.stl", binary_stl(list),
                "the surface is open: no facet lies beyond the edge from (-1, -1, 1) to (-1, 1, 1)");
}

TEST_CASE("a face that a file's rounding has bent is made flat, but not a slope that leaves it") {
  const Domain domain = domain_of("a.obj", obj_text(cube_mesh(2, [](const Vector3& p) {
                                    return Vector3{p[0] > 0 ? 1 + 1e-9 * p[1] * p[2] : p[0],
                                                   p[1] == 0 ? 0.9999 : p[1], p[2] - (p[1] > 0 ? 1e-7 : 0)};
                                  })));
  CHECK(domain.shape()->shell->flats.size() == 6);
  CHECK(std::ranges::count_if(domain.shape()->shell->flats, [](const Shell::Flat& flat) {
          return flat.plane.axis == 2 && flat.bounds.hi[1] == 0.9999;
        }) == 2);
}

TEST_CASE("an OBJ file's polygons and groups") {
  const std::string dart =
      "# a prism\nv 0 0 0\nv 2 1 0\nv 0 2 0\nv 1 1 0\nv 0 0 1\nv 2 1 1\nv 0 2 1\nv 1 1 1\nvn 0 0 1\n"
      "f 1/1 2/1 3/1 4/1\ng top lid\nf -4//1 -3//1 -2//1 -1//1\ng 2\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 "
      "5 "
      "8\n";
  const Domain domain = domain_of("a.obj", dart, ", scale = 2");
  CHECK(volume(domain) == near(8));
  CHECK(domain.part_names() == Names{"p", "p.top", "p.lid", "p.group_2"});
  check_refused("a.obj", dart + "f 1 2 9\n", "a.obj:19: '9' is none of the 8 vertices so far");
}

TEST_CASE("the tree finds the facets that a plain search does, also on lines through vertices and edges") {
  const auto mesh = std::make_shared<const TriangleMesh>(ball_mesh(4));
  const Domain domain(mesh_shape("p", mesh, {}), {});
  Random random(3);
  for (int k = 0; k < 600; ++k) {
    Vector3 point = mesh->list().vertices[k % mesh->list().vertices.size()];
    if (k % 2 == 0) point = {random.uniform(), random.uniform(), k % 4 == 0 ? 0 : random.uniform()};
    point = k % 5 == 0 ? point : 0.9 * point;
    std::vector<double> plain;
    for (const FacetList::Triangle& triangle : mesh->list().triangles) {
      const auto [a, b, c] = triangle.vertices;
      const std::vector<Vector3>& all = mesh->list().vertices;
      if (const auto at = Facet{{all[a], all[b], all[c]}}.crossing(point, k % 3)) plain.push_back(*at);
    }
    REQUIRE(plain.size() % 2 == 0);
    double inside = 0;
    for (const Interval& chord : domain.chords(point, k % 3)) inside += chord.width();
    CHECK(inside == doctest::Approx(plain.empty() ? 0 : std::abs(plain[1] - plain[0])).epsilon(1e-12));
  }
}
