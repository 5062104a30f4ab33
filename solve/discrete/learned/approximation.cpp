#include "solve/discrete/learned/approximation.h"

#include <memory>

namespace jetspan::detail::learned {

void Approximation::add(int owner, Term term) {
  units.terms.push_back(std::move(term));
  owners.push_back(owner);
  weights.push_back(0);
}

Matrix Approximation::weight_matrix(int unknowns) const {
  Matrix matrix(unknowns, term_count());
  for (Index j = 0; j < term_count(); ++j) matrix(owners[j], j) = weights[j];
  return matrix;
}

Matrix Approximation::evaluate(const Forms& forms, const Points& points, std::span<const Slot> slots) const {
  if (owners.empty()) return {std::ssize(slots), points.size()};
  return evaluate_units(units, forms.map, weight_matrix(forms.model.unknown_count()), points, slots,
                        forms.threads);
}

Matrix Approximation::values(const Forms& forms, const Points& points) const {
  return evaluate(forms, points, value_slots(forms.model.unknown_count()));
}

Field Approximation::field(const Forms& forms, double error) const {
  return Field({{forms.model.domain.bounds(), forms.map, std::make_shared<LearnedLayer>(units),
                 weight_matrix(forms.model.unknown_count()), error}});
}

}  // namespace jetspan::detail::learned
