#pragma once

#include "solve/adapt/weak/hidden_data.h"
#include "solve/mesh/weak/first_mesh.h"

namespace jetspan::detail::weak {

/// One model on weak patches: its geometry and its form, and the mesh that it has come to.
class Engine {
 public:
  /// The first two must outlive this. Throws Unsuitable.
  Engine(Budget& budget, const Model& model, const Roles& roles, const Vector& parameters);

  /// The model's unknowns x points: the guesses, and constants that suit the conditions for the others.
  Matrix start_values(const Points& points, const Vector& parameters) const;
  /// Those constants, or the guesses at one point.
  const Vector& levels() const { return levels_; }

  /// Takes the patches of a solution, if they divide the present ones.
  bool adopt(const Field& field);
  PatchMesh realised(const std::vector<PlannedPatch>& plan) const;
  /// Halves patches until their points see all of the data, and any `more`. Returns their spaces, so that
  /// they are not forgotten.
  Spaces resolve_data(const Vector& parameters, double tolerance, HiddenData* more = nullptr);

  Budget& budget;
  const Model& model;
  const std::shared_ptr<const Arrangement> arrangement;
  Mesh mesh;

 private:
  Vector levels_;
  HiddenData fixed_data_, moving_data_;

 public:
  const WeakForm form;
  Discretiser discretiser;
};

/// Formulas x points, with zeros for `no_node`.
Matrix values_at(const Graph& graph, std::span<const NodeId> formulas, const Points& points,
                 const Vector& parameters);

}  // namespace jetspan::detail::weak
