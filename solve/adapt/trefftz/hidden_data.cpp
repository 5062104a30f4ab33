#include "solve/adapt/trefftz/hidden_data.h"

#include "solve/forms/formula_sets.h"
#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {

bool focus_on_hidden_data(const Model& model, const Skeleton& skeleton, std::span<const Batch> seen,
                          double tolerance, Collocation& collocation) {
  bool has_found = false;
  for (int k = 0; k < std::ssize(model.conditions); ++k) {
    const Condition& condition = model.conditions[k];
    const GivenFormulas given(model.graph,
                              {model.flux_form ? &model.flux_form->conditions[k] : &condition.residual, 1});
    if (given.empty() || is_isolated(model, condition)) continue;
    Points rule{model.dimension()};
    for (const Batch& batch : seen)
      if (batch.contact != Equations::far &&
          std::ranges::count(skeleton.contact(batch.contact).conditions, k) > 0)
        rule.append(batch.points);
    Box box = model.domain.bounds();
    for (const auto [axis, value] : condition.locus.fixed) box.lo[axis] = box.hi[axis] = value;
    for (const GivenFormulas::Finding& finding :
         given.search(rule, box, locus_of(model, condition.locus, model.domain.bounds()), {})) {
      // The lobes of a narrow feature may cancel, and leave an effect that is smaller by its share of the
      // boundary.
      const double effect =
          finding.integral * std::min(1.0, finding.integral / (finding.largest * finding.measure));
      if (finding.witness.empty() || finding.missed <= policy.negligible * tolerance * effect) continue;
      collocation.focus(Brick::vector_of(finding.witness[0]),
                        std::pow(finding.witness.weights[0], 1.0 / (model.dimension() - 1)) / 2);
      has_found = true;
    }
  }
  return has_found;
}

}  // namespace jetspan::detail::trefftz
