#include "solve/mesh/trefftz/parts.h"

namespace jetspan::detail::trefftz {

Parts::Parts(const Model& model, std::shared_ptr<const Arrangement> arrangement,
             std::vector<Witness> witnesses)
    : arrangement_(std::move(arrangement)),
      witnesses_(std::move(witnesses)),
      is_open_(model.domain.is_open()) {
  for (const auto& [point, part] : witnesses_) {
    const int zone = arrangement_->materials().zone_at(point);
    by_zone_.resize(std::max<std::size_t>(by_zone_.size(), zone + 1), -1);
    by_zone_[zone] = part;
    count_ = std::max(count_, part + 1);
  }
  for (const Break& plane : model.breaks) breaks_.insert({plane.axis, plane.position});
}

// Where an interface runs on along the boundary, a point's own tests may name a zone that is not there. So
// its zone counts only if it is also that of a point of the domain nearby.
int Parts::near(std::span<const double> point) const {
  if (count_ == 1) return 0;
  const int dimension = arrangement_->dimension();
  Vector3 place = Brick::vector_of(point);
  for (int axis = 0; axis < dimension; ++axis)
    if (breaks_.contains({axis, place[axis]})) place[axis] += arrangement_->step(axis) / 4;
  const int own = of_zone(arrangement_->materials().zone_at(place));
  int other = -1;
  for (int direction = 0; direction < (dimension == 2 ? 25 : 125); ++direction) {
    Vector3 probe = place;
    for (int axis = 0, digits = direction; axis < dimension; ++axis, digits /= 5)
      probe[axis] +=
          std::array{100, -110, 20, -22, 0}[digits % 5] * (1 + 0.1 * axis) * arrangement_->step(axis);
    const int part = of_zone(arrangement_->zone_at(probe));
    if (part == own && own >= 0) return own;
    if (other < 0) other = part;
  }
  return other >= 0 ? other : std::max(own, 0);
}

}  // namespace jetspan::detail::trefftz
