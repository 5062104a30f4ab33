#include "solve/drivers/fields/bindings.h"

#include "core/sampling.h"
#include "linalg/norm.h"
#include "linalg/row_space.h"
#include "solve/forms/policy.h"

namespace jetspan::detail {

Bindings::Bindings(const Model& model) : model_(model) {
  Random random(2);
  for (const Condition& binding : model.field_fit.bindings)
    all_.push_back(
        {&binding, Tape(model.graph, {&binding.residual, 1}),
         sample_locus(model, binding.locus, Index{policy.fields.binding_points} * fitted_count(model),
                      Sampling::halton, random)});
}

GaussianRows Bindings::rows(std::span<const double> parameters, std::span<const double> change,
                            std::span<const double> sizes, double unit, double tolerance) {
  const Index count = std::ssize(change);
  Matrix all(0, count + 1);
  for (Binding& binding : all_) {
    Matrix rows = linearised(binding.tape, binding.points, parameters, count);
    recentre(rows, change);
    double size = 0;
    for (std::size_t f = 0; f < sizes.size(); ++f)
      for (Index i = 0; i < rows.rows(); ++i)
        size = std::max(
            {size, std::abs(rows(i, model_.field_fit.fields[f].first)) * sizes[f], std::abs(rows(i, count))});
    if (size == 0) size = unit;
    const GaussianRows own(rows);
    const GaussianFit::Term term{&own, tolerance * size};
    const std::vector<double> closest = GaussianFit({&term, 1}, std::vector(count, 1e3 * size)).mean();
    binding.deviation =
        std::max(tolerance * size, std::sqrt(own.misfit(closest) / static_cast<double>(rows.rows())));
    binding.share = binding.deviation / size;
    for (double& entry : rows.values()) entry /= binding.deviation;
    all = stacked(all, rows);
  }
  return GaussianRows::of_low_rank(all);
}

double Bindings::cost(std::span<const double> parameters) const {
  double sum = 0;
  for (const Binding& binding : all_)
    sum +=
        squared_norm(
            binding.tape.run(binding.points, Matrix(0, binding.points.size()), parameters).values.values()) /
        (binding.deviation * binding.deviation);
  return sum;
}

std::pair<const Condition*, double> Bindings::worst() const {
  if (all_.empty()) return {nullptr, 0};
  const Binding& found = *std::ranges::max_element(all_, {}, &Binding::share);
  return {found.condition, found.share};
}

}  // namespace jetspan::detail
