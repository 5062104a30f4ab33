#include "core/geometry/surface_piece.h"

#include <algorithm>
#include <cmath>

namespace jetspan::detail {

SurfacePiece::SurfacePiece(Crossings surface, Box box, std::unique_ptr<Piece> inside, Facing facing)
    : surface_(std::move(surface)),
      box_(std::move(box)),
      inside_(std::move(inside)),
      facing_(std::move(facing)) {}

bool SurfacePiece::exists() {
  Points found{box_.dimension()};
  std::vector<double> unit(dimension());
  for (int attempt = 1; attempt <= 2000 && found.empty(); ++attempt) {
    for (int k = 0; k < dimension(); ++k) unit[k] = halton(attempt, k);
    draw({unit, random_.uniform(), true}, found);
  }
  return !found.empty();
}

// On a quadric, polynomials span about twice as many functions as on a plane of the same dimension.
std::vector<int> SurfacePiece::resolution(std::span<const int> counts) const {
  std::vector<int> own(counts.begin(), counts.begin() + box_.dimension());
  std::sort(own.rbegin(), own.rend());
  own.pop_back();
  own[0] *= 2;
  return own;
}

Points SurfacePiece::crossings(std::vector<double> point, int axis) const {
  Points found{box_.dimension()};
  const Points all = surface_(std::move(point), axis);
  for (Index i = 0; i < all.size(); ++i) {
    const auto normal = std::span(all.normals).subspan(i * all.dimension, all.dimension);
    const int sign =
        box_.lo[axis] <= all[i][axis] && all[i][axis] <= box_.hi[axis] ? facing_(all[i], normal) : 0;
    if (sign == 0) continue;
    found.push_back(all[i]);
    for (const double component : normal) found.normals.push_back(sign * component);
    found.weights.push_back(1);
  }
  return found;
}

Points SurfacePiece::crossings(const Draw& draw) const {
  const int along = static_cast<int>(draw.choice * box_.dimension());
  std::vector<double> point = box_.lo;
  double weight = 1;
  for (int axis = 0, k = 0; axis < box_.dimension(); ++axis)
    if (axis != along) point[axis] = draw.place(k++, {box_.lo[axis], box_.hi[axis]}, weight);
  return crossings(std::move(point), along);
}

double SurfacePiece::hit_density(std::span<const double> normal) const {
  double density = 0;
  for (int axis = 0; axis < box_.dimension(); ++axis) density += std::abs(normal[axis]) * box_.width(axis);
  return density;
}

void SurfacePiece::draw(const Draw& draw, Points& points) {
  const int size = box_.dimension();
  Points found = crossings(draw);
  hits_ += found.size();
  // In many dimensions nearly every line misses. One through a point of the region seldom does.
  if (++tries_ > 50 * (hits_ + 10) && found.empty()) {
    std::vector<double> unit(size);
    for (double& value : unit) value = random_.uniform();
    Points inner{size};
    inside_->draw({unit, random_.uniform(), draw.crowded}, inner);
    if (!inner.empty()) found = crossings({inner[0].begin(), inner[0].end()}, random_.below(size));
  }
  for (Index i = 0; i < found.size(); ++i) {
    const auto normal = std::span(found.normals).subspan(i * size, size);
    // Thinning by the 2-norm over the 1-norm evens the density out, in coordinates scaled to the box.
    double squares = 0;
    for (int axis = 0; axis < size; ++axis) squares += std::pow(normal[axis] * box_.width(axis), 2);
    if (!draw.crowded && random_.uniform() * hit_density(normal) > std::sqrt(squares)) continue;
    points.push_back(found[i]);
    points.normals.insert(points.normals.end(), normal.begin(), normal.end());
    points.weights.push_back(1);
  }
}

// A line hits the element dA with probability hit_density dA / (dimension x the box's volume), and scaling
// turns dA into |normal x scale| dA / (the product of the scales).
double SurfacePiece::measure(std::span<const double> scale) const {
  constexpr int wanted_hits = 512, max_lines = 1 << 16;
  const int size = box_.dimension();
  std::vector<double> unit(dimension());
  double sum = 0;
  int lines = 0;
  for (Index hits = 0; hits < wanted_hits && lines < max_lines; ++lines) {
    for (int k = 0; k < dimension(); ++k) unit[k] = halton(lines + 1, k);
    const Points found = crossings({unit, golden_fraction(lines)});
    for (Index i = 0; i < found.size(); ++i, ++hits) {
      const auto normal = std::span(found.normals).subspan(i * size, size);
      double squares = 0;
      for (int axis = 0; axis < size; ++axis) squares += std::pow(normal[axis] * scale[axis], 2);
      sum += std::sqrt(squares) / hit_density(normal);
    }
  }
  return (sum > 0 ? sum : 0.5) / lines * size * BoxPiece(box_).measure(scale);
}

SurfacePiece::Crossings crossings_of(const Body& body, int surface) {
  return [&body, surface](std::vector<double> point, int axis) {
    Points found{body.bounds.dimension()};
    const auto through = body.passage(point, axis);
    if (!through || through->interval.width() == 0) return found;
    for (const auto& [position, own] :
         {std::pair{through->interval.lo, through->entry}, std::pair{through->interval.hi, through->exit}}) {
      if (own != surface) continue;
      point[axis] = position;
      found.append({found.dimension, point, body.normal(surface, point)});
    }
    return found;
  };
}

SurfacePiece::Crossings crossings_of(const Shell& shell, int face) {
  return [&shell, face](std::vector<double> point, int axis) {
    Points found{3};
    for (const Shell::Hit& hit : shell.hits(Brick::vector_of(point), axis)) {
      if (hit.face != face) continue;
      point[axis] = hit.position;
      found.append({3, point, {hit.normal.begin(), hit.normal.end()}});
    }
    return found;
  };
}

}  // namespace jetspan::detail
