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
  Matrix start_values(const Points& points) const;
  /// Those constants, or the guesses at one point.
  const Vector& levels() const { return levels_; }

  PatchMesh realised(const std::vector<PlannedPatch>& plan) const;
  /// Halves patches until their points see all of the data. Returns their spaces, so that they are not
  /// forgotten.
  std::vector<std::shared_ptr<const PatchSpace>> resolve_data(const Vector& parameters, double tolerance);

  Budget& budget;
  const Model& model;
  const std::shared_ptr<const Arrangement> arrangement;
  Mesh mesh;

 private:
  Vector levels_;
  DataBounds bounds_;
  HiddenData hidden_;

 public:
  const WeakForm form;
  Discretiser discretiser;
};

}  // namespace jetspan::detail::weak
