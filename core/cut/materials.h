#pragma once

#include <map>
#include <mutex>

#include "core/formula.h"
#include "core/geometry/brick.h"
#include "core/model.h"

namespace jetspan::detail {

/// The ways in which the tests of a flux form come out. A *zone* is one outcome of all of them. A *material*
/// is what the fluxes and sources then become, so zones that differ only in idle tests are one material.
/// Every method may be called from several threads at once.
class Materials {
 public:
  explicit Materials(const Model& model);

  /// The sources, the fluxes, and the tests that divide materials besides.
  const std::vector<NodeId>& roots() const { return roots_; }
  /// The tests, signs, minima and the like of the equations that read only coordinates, outermost ones only.
  const std::vector<NodeId>& switches() const { return switches_; }

  int zone_at(const Vector3& point) const;
  int material_of(int zone) const;
  /// An expression of the model with every switch as it is in a zone, so without the branches not taken.
  NodeId in_zone(NodeId root, int zone) const;
  /// Whether one of those tests holds. So does `no_node`.
  bool holds(NodeId test, int zone) const;
  /// The graph of what `in_zone` has returned so far.
  Graph graph() const;

 private:
  NodeId resolve(NodeId root, const std::vector<signed char>& outcomes) const;

  mutable Graph graph_;
  std::vector<NodeId> roots_, switches_;
  Formula probes_;  ///< For each switch, a number that tells its outcome.
  mutable std::mutex mutex_;
  mutable std::map<std::vector<signed char>, int> zones_;
  mutable std::vector<const std::vector<signed char>*> outcomes_;  ///< By zone,
  mutable std::vector<int> zone_materials_;                        ///< and likewise.
  mutable std::map<std::vector<NodeId>, int> materials_;
};

/// The switches among `roots` that read only coordinates and stand inside no test, in ascending order.
std::vector<NodeId> outer_switches(const Graph& graph, std::span<const NodeId> roots);

}  // namespace jetspan::detail
