#pragma once

#include "solve/time/weak/track.h"

namespace jetspan::detail::weak {

/// Whether it is on a line, of first order in time, with a slope for each rate, and with nothing that acts on
/// a point inside.
bool can_follow_fronts(const Evolution& evolution);

/// Moves the faces of a mesh on a line with the solution, through one march. A thin front then stands still
/// in its patches, and the steps cost about the logarithm of its thinness, not a multiple of it.
class FrontFollower {
 public:
  /// It sets the discretiser's motion, which must outlive it. `first` is the first mesh.
  FrontFollower(const Evolution& evolution, Discretiser& discretiser, const PatchMesh& first);

  /// Pins the patches that a narrow feature of the data has called for. Moving ones would skip it between
  /// two stages.
  void pin(const PatchMesh& before, const PatchMesh& after);

  /// Chooses the motion for the track's step until then. False if it would squeeze or stretch a patch too
  /// far.
  bool aim(Track& track, double end, const Vector& scales);
  /// A barely resolved shock may be unstable where it is held, so a step that fails calls for a finer mesh
  /// too.
  void note_failure();
  /// The factor on the target for that.
  double care() const { return care_; }

  /// Of the iterations, given the usual one.
  Track::Accuracy accuracy(double usual) const;

  /// Takes a track that has accepted the step, and its mesh, to where the step has moved them.
  void advance(Track& track, PatchMesh& mesh, double time);
  const std::set<double>& pinned() const { return pinned_; }

 private:
  Discretiser& discretiser_;
  double target_;
  /// The faces that never move and are not merged away: the ends, and at least those at which a formula
  /// changes.
  std::set<double> pinned_;
  Motion expected_;         ///< As the last step's would go on.
  double aimed_end_ = NAN;  ///< Of the step that the motion is for.
  double care_ = 1;
};

}  // namespace jetspan::detail::weak
