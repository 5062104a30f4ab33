#include "solve/measure/two_sides.h"

#include "core/cut/extent_rule.h"
#include "linalg/product.h"

namespace jetspan::detail {

bool reads_beyond(const Model& model, std::span<const Slot> slots) {
  return !slots.empty() && slots.back().unknown >= model.unknown_count();
}

Matrix on_two_sides(const Model& model, const Field& field, const Points& points, int ahead,
                    std::span<const Slot> slots) {
  const int first = Joint::beyond * model.unknown_count();
  const double step = surface_inset(model);
  Matrix values(std::ssize(slots), points.size());
  for (Index s = 0; s < values.rows(); ++s) {
    const bool is_beyond = slots[s].unknown >= first;
    const Slot own{slots[s].unknown - (is_beyond ? first : 0), slots[s].derivative};
    // The values one step and two steps away tell that on the surface.
    for (const auto& [steps, weight] : {std::pair{1, 2.0}, std::pair{2, -1.0}}) {
      Points beside = points;
      for (std::size_t k = 0; k < beside.coordinates.size(); ++k)
        beside.coordinates[k] += (ahead + (is_beyond ? steps : -steps)) * step * points.normals[k];
      add_multiple(weight, field.evaluate(beside, {&own, 1}).row(0), points.size(), values.row(s));
    }
  }
  return values;
}

}  // namespace jetspan::detail
