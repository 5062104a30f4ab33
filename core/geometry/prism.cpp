#include "core/geometry/prism.h"

#include <algorithm>
#include <cmath>

#include "core/formula.h"
#include "core/geometry/region.h"

namespace jetspan::detail {
namespace {

void add_interior(const Domain& domain, const Box& box, const std::vector<double>& normal,
                  std::vector<Prism>& prisms) {
  const int coordinates = domain.shape_dimension();
  const Box section = sub_box(box, 0, coordinates);
  if (section.lo == section.hi) {
    if (domain.overlap(box))
      prisms.emplace_back(std::make_unique<BoxPiece>(box), box.dimension(), box, normal);
    return;
  }
  for (auto& piece : domain.region()->interior(section))
    prisms.emplace_back(std::move(piece), coordinates, box, normal);
}

/// -1 or 1 if the position is the lower or upper end of a range with a boundary; otherwise 0.
int range_end(const Domain& domain, int axis, double position) {
  const auto& [interval, has_boundary] = domain.ranges()[axis - domain.shape_dimension()];
  if (!has_boundary) return 0;
  if (position <= interval.lo + domain.tolerance(axis, interval.lo)) return -1;
  return position >= interval.hi - domain.tolerance(axis, interval.hi) ? 1 : 0;
}

std::vector<Prism> boundary_prisms(const Domain& domain, std::span<const std::string> parts, const Box& box) {
  std::vector<Prism> prisms;
  const int coordinates = domain.shape_dimension();
  if (domain.region())
    for (auto& piece : domain.region()->boundary(sub_box(box, 0, coordinates), parts))
      prisms.emplace_back(std::move(piece), coordinates, box);
  for (int axis = coordinates; axis < box.dimension() && parts.empty(); ++axis)
    for (const int outward : {-1, 1}) {
      if (range_end(domain, axis, (outward < 0 ? box.lo : box.hi)[axis]) != outward) continue;
      Box face = box;
      face.lo[axis] = face.hi[axis] = (outward < 0 ? domain.bounds().lo : domain.bounds().hi)[axis];
      std::vector<double> normal(box.dimension());
      normal[axis] = outward;
      add_interior(domain, face, normal, prisms);
    }
  return prisms;
}

/// The outward normal at a point of a slice: zero inside, and between the faces' normals on an edge.
std::vector<double> slice_normal(const Domain& domain, const Locus& locus, std::span<const double> point) {
  const int coordinates = domain.shape_dimension();
  std::vector<double> normal;
  const auto of_shape =
      std::ranges::find_if(locus.fixed, [&](const Locus::Fixed& fixed) { return fixed.axis < coordinates; });
  if (of_shape != locus.fixed.end())
    normal = domain.region()->normal(point.first(coordinates), of_shape->axis);
  double squares = normal.empty() ? 0 : 1;
  normal.resize(point.size());
  for (const auto& [axis, value] : locus.fixed)
    if (axis >= coordinates) {
      normal[axis] = range_end(domain, axis, value);
      squares += std::abs(normal[axis]);
    }
  if (squares > 1)
    for (double& component : normal) component /= std::sqrt(squares);
  return normal;
}

}  // namespace

Prism::Prism(std::unique_ptr<Piece> base, int base_coordinates, const Box& box, std::vector<double> normal)
    : base_(std::move(base)),
      base_coordinates_(base_coordinates),
      rest_(sub_box(box, base_coordinates, box.dimension())),
      ranges_(rest_),
      normal_(std::move(normal)) {}

std::vector<int> Prism::resolution(std::span<const int> counts) const {
  std::vector<int> own = base_->resolution(counts);
  for (const int count : ranges_.resolution(counts.subspan(base_coordinates_))) own.push_back(count);
  return own;
}

Points Prism::gauss_points(std::span<const int> resolution) const {
  Points points{base_coordinates_ + rest_.dimension()};
  append_product(base_->gauss_points(resolution), ranges_.gauss_points(resolution.subspan(base_dimension())),
                 normal_, points);
  return points;
}

void Prism::draw(const Draw& draw, Points& points) {
  Points base{base_coordinates_}, rest{rest_.dimension(), {}, {}, {}};
  base_->draw(draw, base);
  if (base.empty()) return;
  if (rest.dimension > 0)
    ranges_.draw({draw.unit.subspan(base_dimension()), draw.choice, draw.crowded}, rest);
  else
    rest.weights = {1};
  append_product(base, rest, normal_, points);
}

double Prism::measure(std::span<const double> scale) const {
  return base_->measure(scale) * ranges_.measure(scale.subspan(base_coordinates_));
}

void append_product(const Points& base, const Points& rest, std::span<const double> normal, Points& points) {
  for (Index i = 0; i < base.size(); ++i)
    for (Index j = 0; j < std::ssize(rest.weights); ++j) {
      points.push_back(base[i]);
      points.push_back(rest[j]);
      points.weights.push_back(base.weights[i] * rest.weights[j]);
      if (!base.normals.empty()) normal = std::span(base.normals).subspan(i * base.dimension, base.dimension);
      if (normal.empty()) continue;
      points.normals.insert(points.normals.end(), normal.begin(), normal.end());
      points.normals.resize(points.coordinates.size());
    }
}

std::vector<Prism> interior_prisms(const Domain& domain, const Box& box) {
  std::vector<Prism> prisms;
  if (const auto clipped = domain.clip(box)) add_interior(domain, *clipped, {}, prisms);
  return prisms;
}

std::vector<Prism> locus_prisms(const Domain& domain, const Locus& locus, const Box& box) {
  if (locus.kind == Locus::Kind::once) return {};
  if (locus.kind == Locus::Kind::boundary) {
    const auto clipped = domain.clip(box);
    return clipped ? boundary_prisms(domain, locus.parts, *clipped) : std::vector<Prism>{};
  }
  Box slice = box;
  for (const auto& [axis, value] : locus.fixed) {
    const double tolerance = domain.tolerance(axis, value);
    if (value < box.lo[axis] - tolerance || value > box.hi[axis] + tolerance) return {};
    slice.lo[axis] = slice.hi[axis] = value;
  }
  return interior_prisms(domain, slice);
}

void finish_locus(const Model& model, const Locus& locus, Points& points) {
  const int dimension = points.dimension;
  Points kept{dimension};
  std::optional<Formula> where;
  if (locus.where != no_node) where.emplace(model.graph, locus.where);
  std::vector<double> values;
  for (Index i = 0; i < points.size(); ++i) {
    const std::vector<double> normal = locus.kind == Locus::Kind::slice
                                           ? slice_normal(model.domain, locus, points[i])
                                           : std::vector(points.normals.begin() + i * dimension,
                                                         points.normals.begin() + (i + 1) * dimension);
    if (where) where->run({points[i], normal}, values);
    if (where && where->output(values, 0) == 0) continue;
    kept.push_back(points[i]);
    if (!points.weights.empty()) kept.weights.push_back(points.weights[i]);
    kept.normals.insert(kept.normals.end(), normal.begin(), normal.end());
  }
  if (std::ranges::all_of(kept.normals, [](double component) { return component == 0; }))
    kept.normals.clear();
  points = std::move(kept);
}

}  // namespace jetspan::detail
