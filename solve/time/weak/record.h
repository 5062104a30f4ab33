#pragma once

#include <utility>

#include "solve/adapt/weak/distances.h"
#include "solve/basis/piecewise.h"
#include "solve/time/weak/track.h"

namespace jetspan::detail::weak {

/// The steps of the reference solution so far, and its distance from the answer.
class Record {
 public:
  /// The model is the one with time.
  Record(const Model& model, double tolerance)
      : axis_(model.time_axis.value_or(0)), estimate_(model, tolerance) {}

  /// Adds the step that both have last tried, on the same patches. `scales` are the form's unknowns'.
  /// Returns their distance over it, relative to those scales.
  double add(const Track& answer, const Track& reference, double from, double to, const Vector& scales);

  bool is_empty() const { return patches_.empty(); }
  /// Leaves this empty, but for its estimate.
  Field take_field() { return Field(std::exchange(patches_, {})); }
  const ErrorEstimate& estimate() const { return estimate_; }
  double bytes() const { return bytes_; }

 private:
  /// What stays for as long as a patch and both degrees do.
  struct Pairing {
    std::array<std::shared_ptr<const PatchSpace>, 2> spaces;
    std::shared_ptr<const PiecewisePolynomials> basis;
    /// For each cut part, the answer's functions in terms of the reference's. On a whole box they are its
    /// first. Only the patch's owner has them.
    std::vector<Matrix> transfers;
    std::vector<int> parts;  ///< And which of the answer's parts it is.
  };
  const Pairing& pairing(const System& answer, const System& reference, int patch);
  /// By part, and then by the form's unknown: as means over the part and the step.
  static std::vector<Distance> distances_on(const Track& answer, const Track& reference, int patch,
                                            const Pairing& pair);

  int axis_;
  ErrorEstimate estimate_;
  std::vector<Patch> patches_;
  std::map<std::array<const PatchSpace*, 2>, Pairing> pairings_, last_pairings_;
  double bytes_ = 0;
};

}  // namespace jetspan::detail::weak
