#include "solve/discrete/trefftz/collocation.h"

#include <numbers>
#include <utility>

#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {

int function_count(Equations& equations, const Center& center) {
  int count = 0;
  for (Catalog& catalog : equations.catalogs(center.part, center.is_regular))
    count += catalog.count(center.order);
  return count;
}

Collocation::Collocation(Skeleton& skeleton, Equations& equations)
    : skeleton_(skeleton),
      equations_(equations),
      dimension_(skeleton.frame().dimension),
      oversampling_(policy.oversampling[dimension_ - 2]),
      panels_(skeleton.first_panels()) {}

// A panel is a few times as long as its distance from the nearest singular centre.
void Collocation::add_panels(Panel panel, std::span<const Center> centers, std::vector<Panel>& panels) {
  double nearest = INFINITY;
  std::size_t where = 0;
  const auto see = [&](const Center& center, double least) {
    for (std::size_t k = 0; k < panel.probes.size(); ++k) {
      if (center.part >= 0 && !panel.probes[k].touches(center.part)) continue;
      const Vector3 offset = panel.probes[k].point - center.point;
      if (const double square = std::max(dot(offset, offset), least * least); square < nearest)
        std::tie(nearest, where) = std::pair(square, k);
    }
  };
  for (const Center& center : centers)
    if (!center.is_regular) see(center, policy.least_reach * skeleton_.frame().unit);
  for (const Center& focus : foci_) see(focus, focus.radius);
  if (panel.size() <= policy.panel_reach[dimension_ - 2] * std::sqrt(nearest))
    return panels.push_back(std::move(panel));
  const double share = dimension_ == 3                    ? 0.5
                       : where == 0                       ? 0.25
                       : where + 1 == panel.probes.size() ? 0.75
                                                          : 0.5;
  for (Panel& half : skeleton_.split(panel, share)) add_panels(std::move(half), centers, panels);
}

// A centre's functions oscillate along the boundary as its harmonic measure has it: most where it is near, or
// for regular ones, far.
std::vector<double> Collocation::loads(std::span<const Center> centers) {
  std::vector<double> all(panels_.size()), own(panels_.size());
  for (const Center& center : centers) {
    double total = 0;
    for (std::size_t k = 0; k < panels_.size(); ++k) {
      own[k] = 0;
      for (const BoundaryPoint& probe : panels_[k].probes) {
        if (!probe.touches(center.part)) continue;
        const Vector3 offset = probe.point - center.point;
        const double square = dot(offset, offset);
        own[k] += probe.measure * (center.is_regular ? square
                                   : dimension_ == 2 ? 1 / square
                                                     : 1 / (square * square));
      }
      total += own[k];
    }
    const double count = function_count(equations_, center);
    for (std::size_t k = 0; k < panels_.size(); ++k) all[k] += count * own[k] / total;
  }
  return all;
}

PointSets Collocation::points_for(std::span<const Center> centers) {
  for (Panel& panel : std::exchange(panels_, {})) add_panels(std::move(panel), centers, panels_);
  const std::vector<double> shares = loads(centers);
  std::array<std::vector<BoundaryPoint>, 2> points;
  const std::function<void(const Panel&, double)> add = [&](const Panel& panel, double density) {
    std::array<int, 2> counts{1, 1};
    for (int axis = 0; axis + 1 < dimension_; ++axis)
      counts[axis] =
          static_cast<int>(std::ceil(density * panel.lengths[axis] + policy.least_points / (dimension_ - 1)));
    if (std::ranges::max(counts) > policy.most_panel_points) {
      for (const Panel& half : skeleton_.split(panel)) add(half, density);
      return;
    }
    skeleton_.add_points(panel, counts, points[0]);
    skeleton_.add_points(panel, {counts[0] + 1, counts[1] + dimension_ - 2}, points[1]);
  };
  for (std::size_t k = 0; k < panels_.size(); ++k) {
    double rows = 0, wavenumber = 0;
    for (const BoundaryPoint& probe : panels_[k].probes) {
      rows += probe.measure * equations_.residuals(probe.contact).output_count();
      for (const int part : probe.parts)
        wavenumber = std::max(wavenumber, part < 0 ? 0 : equations_.operator_of(part).wavenumber());
    }
    const double per_measure = rows > 0 ? oversampling_ * shares[k] / rows : 0;
    add(panels_[k], std::max({dimension_ == 2 ? per_measure : std::sqrt(per_measure),
                              oversampling_ * wavenumber / (std::numbers::pi * skeleton_.frame().unit),
                              1 / panels_[k].size()}));
  }
  PointSets both{batches(points[0], centers), batches(points[1], centers)};
  add_far_points(5, both.fitted);
  add_far_points(7, both.fresh);
  return both;
}

std::vector<Batch> Collocation::batches(std::span<const BoundaryPoint> points,
                                        std::span<const Center> centers) const {
  const double unit = skeleton_.frame().unit;
  std::map<int, Batch> all;
  for (const BoundaryPoint& point : points) {
    Batch& batch = all[point.contact];
    if (batch.points.empty()) batch = {point.contact, point.parts, {dimension_}};
    batch.points.push_back(std::span(point.point).first(dimension_));
    batch.points.normals.insert(batch.points.normals.end(), point.normal.begin(),
                                point.normal.begin() + dimension_);
    batch.points.weights.push_back(point.measure);
    double nearest = unit * unit, depth = nearest;
    for (const Center& center : centers) {
      if (!point.touches(center.part)) continue;
      const Vector3 offset = point.point - center.point;
      const double square = center.is_regular ? center.radius * center.radius : dot(offset, offset);
      nearest = std::min(nearest, center.is_regular ? square / 4 : square);
      // A centre is of use only to the points that it is nearest to.
      if (square < 4 * center.radius * center.radius)
        depth = std::min(depth, square / ((center.order + 1) * (center.order + 1)));
    }
    batch.scales.push_back(std::sqrt(nearest) / unit);
    batch.depths.push_back(std::sqrt(std::min(depth, nearest)) / unit);
  }
  std::vector<Batch> list;
  for (auto& [contact, batch] : all) list.push_back(std::move(batch));
  return list;
}

// In the plane a logarithm grows, so the sources of all centres must cancel. That shows on two circles so
// large that all else has vanished.
void Collocation::add_far_points(int count, std::vector<Batch>& batches) const {
  const int part = skeleton_.open_part();
  if (part < 0 || dimension_ == 3 || equations_.operator_of(part).roots()[0].lambda != 0.0) return;
  const Frame& frame = skeleton_.frame();
  Batch& batch = batches.emplace_back(
      Batch{Equations::far, {part, -1}, {2}, std::vector(count, 1.0), std::vector(count, 1.0)});
  for (int k = 0; k < count; ++k) {
    const double angle = 2 * std::numbers::pi * k / count,
                 radius = std::pow(policy.far_radius, 1 + k % 2) * frame.unit;
    batch.points.push_back(
        std::array{frame.origin[0] + radius * std::cos(angle), frame.origin[1] + radius * std::sin(angle)});
    batch.points.normals.insert(batch.points.normals.end(), {std::cos(angle), std::sin(angle)});
    batch.points.weights.push_back(frame.unit / count);
  }
}

}  // namespace jetspan::detail::trefftz
