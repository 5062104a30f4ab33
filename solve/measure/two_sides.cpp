#include "solve/measure/two_sides.h"

#include "core/cut/extent_rule.h"

namespace jetspan::detail {

bool reads_beyond(const Model& model, std::span<const Slot> slots) {
  return !slots.empty() && slots.back().unknown >= model.unknown_count();
}

Matrix on_two_sides(const Model& model, const Field& field, const Points& points,
                    std::span<const Slot> slots) {
  const int first = Joint::beyond * model.unknown_count();
  const double step = 2 * surface_inset(model);
  Matrix values(std::ssize(slots), points.size());
  for (Index s = 0; s < values.rows(); ++s) {
    const bool is_beyond = slots[s].unknown >= first;
    const Slot own{slots[s].unknown - (is_beyond ? first : 0), slots[s].derivative};
    Points beside = points;
    for (std::size_t k = 0; k < beside.coordinates.size(); ++k)
      beside.coordinates[k] += (is_beyond ? step : -step) * points.normals[k];
    std::ranges::copy(field.evaluate(beside, {&own, 1}).values(), values.row(s));
  }
  return values;
}

}  // namespace jetspan::detail
