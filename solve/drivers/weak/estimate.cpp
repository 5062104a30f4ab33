#include "solve/drivers/weak/estimate.h"

#include "solve/adapt/weak/distances.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// For a reference whose errors are of the same kinds as these.
double safety_at(double q, const Indicators& indicators) {
  const double total = indicators.total(), local = total > 0 ? indicators.local_total() / total : 1;
  const double safety = local * policy.weak.local_safety * q / std::sqrt(1 - q * q) +
                        (1 - local) * policy.weak.pollution_safety * q / (1 - q);
  return std::max(
      {safety, std::min(2 * safety + (1 - local) * std::min(1.0, 3 * std::sqrt(q)), policy.weak.least_safety),
       1e-3});
}

}  // namespace

double safety_for(const Indicators& reference, double answer_total) {
  return safety_at(std::min(reference.total() / answer_total, policy.weak.largest_left), reference);
}

double reference_target(const Indicators& answer, double error) {
  const double total = answer.total();
  double low = 0, high = 1;
  for (int step = 0; step < 10; ++step) {
    const double q = (low + high) / 2;
    (safety_at(q, answer) * total > error ? high : low) = q;
  }
  return high * total;
}

Result compare(const Engine& engine, const LevelSolver& solver, std::span<const Mode> answers,
               const Level& reference, double safety, double tolerance) {
  const System& system = *reference.system;
  const Model& model = engine.model;
  const PhaseTimer timer(engine.budget.monitor, "estimate");
  Result result{reference.modes, std::vector<double>(model.unknown_count())};
  for (int index = 0; index < std::ssize(answers); ++index) {
    const Mode& mode = answers[index];
    const Vector answer = system.project(mode.field);
    double moved = 0;
    const Vector right = solver.counterpart(reference, answer, mode, index, moved);
    const Index counted = !model.eigen ? model.unknown_count() : engine.form.mode_size();
    const auto values = [&](const Vector& x, int id, int k) {
      Matrix all = system.values(x, id, k);
      for (Index i = counted; i < all.rows(); ++i)
        std::fill_n(all.row(engine.form.unknowns()[i]), all.cols(), 0.0);
      return all;
    };
    const Vector typical = system.sizes(right).typical;
    Vector scales(typical.size());
    for (std::size_t i = 0; i < typical.size(); ++i) scales[engine.form.unknowns()[i]] = typical[i];

    ErrorEstimate estimate(model, tolerance);
    const std::vector<ErrorEstimate::Part> parts =
        add_patches(system, scales, estimate, [&](int id, Distances& distances) {
          ErrorEstimate own(model, tolerance);
          ErrorEstimate::Part sum;
          for (int k = 0; k < std::ssize(system.space(id).parts); ++k)
            sum.add(own.add(values(answer, id, k), values(right, id, k),
                            system.space(id).parts[k].samples.points.weights, {}, safety));
          for (std::size_t i = 0; i < distances.size(); ++i)
            distances[i] = {own.moments()[i], sum.squares[i]};
        });
    const std::vector<double> errors =
        !model.eigen ? estimate.errors() : std::vector(model.unknown_count(), estimate.joint_error());
    for (std::size_t k = 0; k < errors.size(); ++k)
      result.errors[k] = std::max({result.errors[k], errors[k], safety * moved});
    std::vector<Patch> patches = result.modes[index].field.patches();
    for (std::size_t id = 0; id < patches.size(); ++id) patches[id].error = estimate.density(parts[id]);
    result.modes[index].field = Field(std::move(patches));
  }
  result.reference = answers[0];
  return result;
}

}  // namespace jetspan::detail::weak
