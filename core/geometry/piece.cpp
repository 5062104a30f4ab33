#include "core/geometry/piece.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/geometry/gauss.h"

namespace jetspan::detail {

double golden_fraction(Index i) { return std::fmod(static_cast<double>(i) * std::numbers::phi, 1.0); }

double Draw::place(int index, const Interval& interval, double& weight) const {
  weight *= interval.width();
  if (!crowded) return std::lerp(interval.lo, interval.hi, unit[index]);
  // The margin keeps points off the edges by more than rounding, even in the smallest boxes.
  const double angle = std::numbers::pi * std::lerp(0.02, 0.98, unit[index]);
  weight *= std::sin(angle);
  return std::lerp(interval.lo, interval.hi, 0.5 * (1 - std::cos(angle)));
}

void normalize_weights(Points& points, double total) {
  const double sum = std::accumulate(points.weights.begin(), points.weights.end(), 0.0);
  for (double& weight : points.weights) weight = weight / sum * total;
}

std::vector<int> BoxPiece::resolution(std::span<const int> counts) const {
  std::vector<int> own;
  own.reserve(axes_.size());
  for (const int axis : axes_) own.push_back(counts[axis]);
  return own;
}

void BoxPiece::append(std::span<const double> point, double weight, Points& points) const {
  points.push_back(point);
  points.weights.push_back(weight);
  points.normals.insert(points.normals.end(), normal_.begin(), normal_.end());
}

Points BoxPiece::gauss_points(std::span<const int> resolution) const {
  std::vector<std::vector<GaussNode>> rules;
  Index total = 1;
  for (int k = 0; k < dimension(); ++k) {
    rules.push_back(gauss_nodes({box_.lo[axes_[k]], box_.hi[axes_[k]]}, resolution[k]));
    total *= resolution[k];
  }
  Points points{box_.dimension()};
  std::vector<double> point = box_.lo;
  for (Index i = 0; i < total; ++i) {
    double weight = 1;
    Index rest = i;
    for (int k = dimension() - 1; k >= 0; rest /= resolution[k--]) {
      const GaussNode& node = rules[k][rest % resolution[k]];
      point[axes_[k]] = node.position;
      weight *= node.weight;
    }
    append(point, weight, points);
  }
  return points;
}

void BoxPiece::draw(const Draw& draw, Points& points) {
  append(box_.lo, 1, points);
  const std::span<double> point = points[points.size() - 1];
  for (int k = 0; k < dimension(); ++k)
    point[axes_[k]] = draw.place(k, {box_.lo[axes_[k]], box_.hi[axes_[k]]}, points.weights.back());
}

double BoxPiece::measure(std::span<const double> scale) const {
  double measure = 1;
  for (const int axis : axes_) measure *= box_.width(axis) / scale[axis];
  return measure;
}

Intervals CutPiece::chords(std::span<const double> point, int axis) const {
  return intersect(outlines_.chords(point, axis), {{box_.lo[axis], box_.hi[axis]}});
}

Points CutPiece::gauss_points(std::span<const int> resolution) const {
  Points points{box_.dimension()};
  std::vector<double> point = box_.lo;
  const auto fill_line = [&](int axis, int count, double weight) {
    for (const Interval& chord : chords(point, axis))
      for (const GaussNode& node : gauss_nodes(chord, count)) {
        point[axis] = node.position;
        append(point, weight * node.weight, points);
      }
  };
  if (dimension() == 1) fill_line(axes_[0], resolution[0], 1);
  for (int along = 0; along < 2 && dimension() == 2; ++along) {
    const int across = axes_[1 - along];
    for (const GaussNode& line : gauss_nodes({box_.lo[across], box_.hi[across]}, resolution[1 - along])) {
      point[across] = line.position;
      fill_line(axes_[along], resolution[along] / 2 + 1, line.weight / 2);
    }
  }
  if (points.empty() && !outlines_.witness.empty())
    append(outlines_.witness, 1e-3 * box_measure(box_), points);
  if (outlines_.share > 0) normalize_weights(points, outlines_.share * box_measure(box_));
  return points;
}

void CutPiece::draw_point(const Draw& draw, Points& points) const {
  std::vector<double> point = box_.lo;
  double weight = 1;
  for (int k = 0; k < dimension(); ++k)
    point[axes_[k]] = draw.place(k, {box_.lo[axes_[k]], box_.hi[axes_[k]]}, weight);
  const auto holds = [&](const Interval& chord) {
    return chord.lo < point[axes_[0]] && point[axes_[0]] < chord.hi;
  };
  if (outlines_.contains ? outlines_.contains(point) : std::ranges::any_of(chords(point, axes_[0]), holds))
    append(point, weight, points);
}

void CutPiece::draw_line(const Draw& draw, Points& points) const {
  const int along = static_cast<int>(draw.choice * dimension());
  std::vector<double> point = box_.lo;
  double line_weight = 1;
  for (int k = 0; k < dimension(); ++k)
    if (k != along) point[axes_[k]] = draw.place(k, {box_.lo[axes_[k]], box_.hi[axes_[k]]}, line_weight);
  for (const Interval& chord : chords(point, axes_[along])) {
    double weight = line_weight;
    point[axes_[along]] = draw.place(along, chord, weight);
    append(point, weight, points);
  }
}

// A Gibbs sampler: each coordinate in turn is drawn afresh on its chord. On a box or a ball of any dimension,
// the crowded walk settles to the equilibrium measure, which is the best density for fitting polynomials.
void CutPiece::walk(bool crowded, Points& points) {
  std::vector<double>& point = outlines_.witness;
  for (int step = 0; step < 3 * dimension(); ++step) {
    const int axis = axes_[random_.below(dimension())];
    const Intervals line = chords(point, axis);
    if (line.empty()) continue;
    const double unit = random_.uniform();
    double weight = 1;
    point[axis] =
        Draw{{&unit, 1}, 0, crowded}.place(0, line[random_.below(static_cast<int>(line.size()))], weight);
  }
  append(point, 0.1 * box_measure(box_), points);
}

void CutPiece::draw(const Draw& draw, Points& points) {
  if (draw.crowded && search_ == Search::point) search_ = Search::line;
  if (tries_ > (search_ == Search::point ? 200 : 50) * (hits_ + 10)) {
    search_ = search_ == Search::point || outlines_.witness.empty() ? Search::line : Search::walk;
    tries_ = hits_ = 0;
  }
  const Index before = points.size();
  switch (search_) {
    case Search::point: draw_point(draw, points); break;
    case Search::line: draw_line(draw, points); break;
    case Search::walk: walk(draw.crowded, points); break;
  }
  ++tries_;
  hits_ += points.size() - before;
}

double CutPiece::measure(std::span<const double> scale) const {
  if (outlines_.share > 0) return outlines_.share * BoxPiece::measure(scale);
  constexpr int wanted_hits = 256, max_lines = 1 << 16;
  std::vector<double> unit(dimension());
  Points hits{box_.dimension()};
  int lines = 0;
  for (; hits.size() < wanted_hits && lines < max_lines; ++lines) {
    for (int k = 0; k < dimension(); ++k) unit[k] = halton(lines + 1, k);
    draw_line({unit, golden_fraction(lines)}, hits);
  }
  const double sum = std::accumulate(hits.weights.begin(), hits.weights.end(), 0.0) / box_measure(box_);
  return (sum > 0 ? sum : 0.5) / lines * BoxPiece::measure(scale);
}

}  // namespace jetspan::detail
