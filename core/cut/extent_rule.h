#pragma once

#include <map>
#include <mutex>

#include "core/cut/arrangement.h"

namespace jetspan::detail {

/// Quadrature rules for the part of an `Extent` within a box. Over up to three axes of space they follow the
/// boundary, the materials and the tests of an expression, and over the others they are Gauss rules. Every
/// method may be called from several threads at once.
class ExtentRule {
 public:
  /// The extent and the expression are of `graph`. Without `with_materials`, the model's own graph is not
  /// read. Throws InputError, without a place.
  ExtentRule(const Model& model, bool with_materials, const Graph& graph, Extent extent, NodeId expression);

  bool sweeps(int axis) const { return std::ranges::count(axes_, axis) > 0; }
  /// The box, divided on the planes where something jumps. It is flat along each fixed axis.
  std::vector<Box> divide(const Box& box) const;
  /// With weights and normals, which are NaN away from a surface. The points of a surface lie just inside it.
  /// `holder` is the box that one of those has been cut from, and tells its side of a slice. The extent's
  /// test is left to the caller.
  Points rule(const Box& box, const Box& holder, const RuleOrder& order) const;

 private:
  void add_switches(const Graph& graph, std::vector<NodeId> roots, Model& section);
  Brick brick_of(const Box& box) const;
  Points in_space(const Brick& brick, const Brick& holder, const RuleOrder& order) const;
  void add_slice(const Brick& brick, const Brick& holder, const RuleOrder& order, Points& points) const;
  void add_flat_surfaces(const Brick& brick, const RuleOrder& order, Points& points) const;
  void add(const Vector3& point, const Vector3& normal, double weight, Points& points) const;
  bool is_in_region(const Vector3& point) const { return (*region_)({.coordinates = point}) != 0; }
  bool is_in_domain(const Vector3& point) const {
    return arrangement_->zone_at(point) != Arrangement::outside;
  }

  Box bounds_;
  Extent extent_;
  std::vector<int> axes_;                    ///< Those that are swept.
  std::vector<std::vector<double>> planes_;  ///< Across the others.
  std::unique_ptr<Arrangement> arrangement_;
  std::unique_ptr<Formula> region_;
  double inset_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<std::tuple<Brick, Brick, int>, Points>
      known_;  ///< The steps of a march share their bricks.
};

/// How far inside a surface the points of a rule lie.
double surface_inset(const Model& model);

/// Of a formula of the coordinates, to about ten digits.
double integral_of_formula(const Model& model, Graph graph, const Extent& extent, NodeId formula);

}  // namespace jetspan::detail
