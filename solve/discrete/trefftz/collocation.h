#pragma once

#include "solve/discrete/trefftz/equations.h"

namespace jetspan::detail::trefftz {

/// The multipoles up to an order round one point: regular ones within a part, or singular ones outside it.
struct Center {
  int part = 0;
  Vector3 point{};
  double radius = 0;  ///< About the distance of the part's furthest point, or of its nearest.
  int order = 0;
  bool is_regular = false;
  int coarse_order = -1;  ///< In the fit that the error is estimated with.
};

/// How many functions a centre has.
int function_count(Equations& equations, const Center& center);

/// Points with the same contact.
struct Batch {
  int contact = 0;
  std::array<int, 2> parts{};
  Points points;
  /// At each, in the frame's unit: the distance of the nearest centre, and the depth within which a wave just
  /// too short for the functions dies away.
  std::vector<double> scales, depths;
};

struct PointSets {
  std::vector<Batch> fitted, fresh;  ///< To solve with, and to measure the residual on.
};

/// Chooses points on the skeleton that resolve the functions of some centres.
class Collocation {
 public:
  /// Both must outlive this.
  Collocation(Skeleton& skeleton, Equations& equations);

  PointSets points_for(std::span<const Center> centers);
  /// Grades the points towards a place, down to a length.
  void focus(const Vector3& point, double length) { foci_.push_back({-1, point, length}); }

  void densify(double factor) { oversampling_ *= factor; }

 private:
  void add_panels(Panel panel, std::span<const Center> centers, std::vector<Panel>& panels);
  /// By panel: its share of all functions.
  std::vector<double> loads(std::span<const Center> centers);
  std::vector<Batch> batches(std::span<const BoundaryPoint> points, std::span<const Center> centers) const;
  void add_far_points(int count, std::vector<Batch>& batches) const;

  Skeleton& skeleton_;
  Equations& equations_;
  int dimension_;
  double oversampling_;
  std::vector<Panel> panels_;
  std::vector<Center> foci_;
};

}  // namespace jetspan::detail::trefftz
