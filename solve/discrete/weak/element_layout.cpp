#include "solve/discrete/weak/element_layout.h"

namespace jetspan::detail::weak {

ElementLayout::ElementLayout(const WeakForm& weak_form, std::shared_ptr<const PatchSpace> patch,
                             std::vector<std::shared_ptr<const FaceSpace>> its_faces,
                             std::vector<int> its_points)
    : form(weak_form), space(std::move(patch)), faces(std::move(its_faces)), points(std::move(its_points)) {
  const Polynomials& basis = space->parts[0].basis;
  const Index full = basis.size(), lower = basis.size(space->degree - 1);
  for (int channel = 0; channel < channels().count(); ++channel) {
    const bool is_full = channel < channels().primal || (form.has_drift() && channels().is_gradient(channel));
    starts_.push_back(starts_.back() + (is_full ? full : channel < channels().scalar(0) ? lower : 1));
  }
  width_ = part_count() * full;
  joint_starts_.push_back(part_count() * starts_.back());
  for (const auto& face : faces) {
    const int side = face->patches[0] == space ? 0 : 1;
    for (const Trace& trace : face->traces) {
      Side& added =
          traces.emplace_back(Side{&trace, face->axis, trace.parts[side], side == 0 ? 1.0 : -1.0, width_});
      if (!trace.skins.empty())
        added.joint = form.joint(trace.skins[side].skin.zone, trace.skins[1 - side].skin.zone, true);
      (added.joint == nullptr ? sides : joints).push_back(added);
      if (added.joint != nullptr)
        joint_starts_.push_back(joint_starts_.back() + channels().primal * trace.size());
      width_ += trace.size();
    }
  }
}

Index ElementLayout::own(int unknown, int part) const {
  const int primal = channels().primal;
  if (unknown < primal) return unknown * width_ + part * rows(0);
  return primal * width_ + (Index{unknown - primal} * part_count() + part) * rows(primal);
}

std::pair<Index, Index> ElementLayout::span_of(int owner) const {
  if (owner >= channels().unknowns) return {scalar(owner - channels().unknowns), 1};
  return {own(owner, 0), own(owner + 1, 0) - own(owner, 0)};
}

std::vector<Index> ElementLayout::own_places() const {
  std::vector<Index> places;
  for (int k = 0; k < channels().unknowns; ++k)
    for (Index j = 0; j < part_count() * rows(k); ++j) places.push_back(own(k, 0) + j);
  return places;
}

std::vector<Index> ElementLayout::shared_places() const {
  std::vector<Index> places;
  for (const Side& side : traces)
    for (int i = 0; i < channels().primal; ++i)
      for (Index j = 0; j < side.trace->size(); ++j) places.push_back(trace(i, side) + j);
  for (int k = 0; k < form.border_size(); ++k) places.push_back(scalar(k));
  return places;
}

}  // namespace jetspan::detail::weak
