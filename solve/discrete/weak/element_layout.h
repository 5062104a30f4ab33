#pragma once

#include "solve/discrete/weak/couplings.h"
#include "solve/forms/weak/weak_form.h"

namespace jetspan::detail::weak {

/// Where a patch's coefficients lie in its vector: for each primal unknown those of the parts and then of the
/// traces, then the multipliers', then the scalars.
class ElementLayout {
 public:
  /// One trace, as a patch sees it.
  struct Side {
    const Trace* trace = nullptr;
    int axis = 0, part = 0;
    double outward = 1;
    Index start = 0;  ///< Within an unknown's coefficients.

    const WeakForm::JointTerms* joint = nullptr;

    const Matrix& projection() const { return trace->projections[outward > 0 ? 0 : 1]; }
  };

  ElementLayout(const WeakForm& weak_form, std::shared_ptr<const PatchSpace> patch,
                std::vector<std::shared_ptr<const FaceSpace>> its_faces, std::vector<int> its_points);

  const Channels& channels() const { return form.channels(); }
  int part_count() const { return static_cast<int>(space->parts.size()); }
  /// How many coefficients a channel has on a part.
  Index rows(int channel) const { return starts_[channel + 1] - starts_[channel]; }
  /// The trace of a joint counts as a further part, which has only the values of the primal unknowns.
  Index rows(Place place) const {
    return place.part < part_count() ? rows(place.channel) : joint_of(place).trace->size();
  }
  /// Where they start, among those of all channels of all parts.
  Index start(Place place) const {
    return place.part < part_count() ? place.part * starts_.back() + starts_[place.channel]
                                     : joint_starts_[place.part - part_count()] + place.channel * rows(place);
  }
  Index channel_rows() const { return joint_starts_.back(); }

  Index own(int unknown, int part) const;
  Index trace(int unknown, const Side& side) const { return unknown * width_ + side.start; }
  Index scalar(int index) const { return own(channels().unknowns, 0) + index; }
  /// Of a value or a scalar.
  Index place_of(Place place) const {
    if (place.part >= part_count()) return trace(place.channel, joint_of(place));
    return place.channel < channels().unknowns ? own(place.channel, place.part)
                                               : scalar(place.channel - channels().scalar(0));
  }
  Index size() const { return scalar(channels().scalars); }
  /// The first place and the count of an unknown's coefficients, or of a scalar; see `Channels::owner`.
  std::pair<Index, Index> span_of(int owner) const;

  /// The places of the patch's own coefficients, by unknown and then part, and of those that it shares: by
  /// trace and then unknown, and the border's.
  std::vector<Index> own_places() const;
  std::vector<Index> shared_places() const;

  const WeakForm& form;
  std::shared_ptr<const PatchSpace> space;
  std::vector<std::shared_ptr<const FaceSpace>> faces;
  std::vector<int> points;          ///< Those of the form's conditions at points that lie here.
  std::vector<Side> traces;         ///< All of them,
  std::vector<Side> sides, joints;  ///< and those across which all is continuous, and the others.

 private:
  const Side& joint_of(Place place) const { return joints[place.part - part_count()]; }

  std::vector<Index> joint_starts_;
  std::vector<Index> starts_{0};
  Index width_ = 0;  ///< Of a primal unknown.
};

}  // namespace jetspan::detail::weak
