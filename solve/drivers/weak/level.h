#pragma once

#include "solve/drivers/weak/engine.h"
#include "solve/solution/result.h"

namespace jetspan::detail::weak {

/// The solution on one mesh.
struct Level {
  std::unique_ptr<System> system;  ///< Factorised.
  std::vector<Vector> states;      ///< One, or one for each eigenvalue,
  std::vector<Mode> modes;         ///< and the same as functions.
  double noise = 0;                ///< The relative error that the iterations have left.
};

/// What is solved on each mesh: a boundary value problem, or an eigenproblem.
class LevelSolver {
 public:
  virtual ~LevelSolver() = default;

  /// `start` is a solution on a coarser mesh, or empty. Returns nothing if the mesh may be too coarse to have
  /// a solution. Throws Unsuitable and Interrupted.
  virtual std::optional<Level> solve(const PatchMesh& mesh, std::span<const Mode> start, double accuracy) = 0;

  /// For a mode of an answer, given as a vector of the reference's system, the function that it should be.
  /// This is about the last level that was solved. `moved` gets the relative error of anything else that goes
  /// with it.
  virtual Vector counterpart(const Level& reference, const Vector& answer, const Mode& mode, int index,
                             double& moved) const = 0;

  /// The model's, with starting values for those that are solved for.
  virtual const Vector& parameters() const = 0;
  /// Whether the operator must have an inverse for the problem to be well posed.
  virtual bool needs_inverse() const = 0;
};

}  // namespace jetspan::detail::weak
