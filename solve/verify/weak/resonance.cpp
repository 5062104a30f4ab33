#include "solve/verify/weak/resonance.h"

#include <algorithm>
#include <utility>

#include "core/random.h"
#include "linalg/product.h"
#include "solve/discrete/weak/linear_solve.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// Over the domain's diagonal. A short Dirichlet part or a neck lets longer waves resonate than a box does.
constexpr double least_surface_phase = 0.1;
/// The rounding of high degrees may move a mode off its resonance, and leave it no larger a gain than this.
constexpr double doubtful_gain = 1e9;

}  // namespace

bool has_waves(const System& system) {
  return system.share().any(1, [&](int id) {
    if (system.element(id).surface_wavenumber() * system.length() > least_surface_phase) return true;
    for (int k = 0; k < std::ssize(system.space(id).parts); ++k)
      for (int axis = 0; axis < system.form().channels().dimension; ++axis)
        if (system.element(id).coefficients(k).free(axis).wavenumber * system.length() > 1) return true;
    return false;
  });
}

void refuse_singular(const System& system) {
  if (has_waves(system)) throw Singular{{"the operator is singular"}};
  throw Unsuitable{"the operator is singular"};
}

bool is_gain_unsettled(double coarse, double fine, bool has_waves) {
  const auto [least, most] = std::minmax(coarse, fine);
  return fine > policy.weak.gain_change * coarse ||
         (most > (has_waves ? doubtful_gain : policy.weak.singular_gain) &&
          most > policy.weak.settled_gain * least);
}

double ResonanceTest::gain(const System& system, const Vector& x) {
  if (scales_.empty()) {
    scales_ = scales_of(system, x);
    std::ranges::replace(scales_, 0.0, 1.0);
  }
  const Index count = std::ssize(scales_);
  Vector factors(count);
  for (Index e = 0; e < count; ++e)
    for (Index j = 0; j < count; ++j) factors[e] += system.gains()(e, j) * scales_[j] / system.volume();
  const auto norm = [&](const Vector& vector) { return std::sqrt(system.product(vector, vector, scales_)); };
  if (!has_waves(system)) {
    const Vector source = system.load(probe(system, system.bounds(), 2), factors);
    const int primal = system.form().channels().primal;
    // Without multipliers the factors are the operator's own, and only a large gain magnifies their rounding.
    if (const double gain = primal == count ? norm(system.precondition(source)) : INFINITY;
        gain < 1 / policy.weak.probe_accuracy)
      return gain;
    const LinearSolution solution = solve_linear(system, source, policy.weak.probe_accuracy);
    if (!(solution.error <= policy.weak.probe_accuracy)) refuse_singular(system);
    // Newton's method may have strayed to a state at which rounding hides the terms that fix the level.
    if (!system.form().is_linear() && norm(solution.x) > policy.weak.singular_gain) refuse_singular(system);
    if (primal == count) return norm(solution.x);
    // The probe's divergence may call for a pressure without a finite norm, as on an axis. So only the flow
    // counts, and only once its gain is large.
    return std::max(1 / policy.weak.probe_accuracy,
                    std::sqrt(system.product(solution.x, solution.x, std::span(scales_).first(primal))));
  }

  // Noise holds every mode, also one that the last mesh did not have near.
  Vector mode = system.zero();
  Random random(2);
  for (int id = 0; id < system.patch_count(); ++id)
    for (int k = 0; k < std::ssize(system.space(id).parts); ++k)
      for (int i = 0; i < count; ++i)
        for (double& coefficient : system.coefficients(mode, id, k, i))
          coefficient = scales_[i] * random.uniform(-1, 1);
  if (!mode_.patches().empty()) {
    const Vector last = system.project(mode_);
    add_multiple(norm(mode) / norm(last), last.data(), std::ssize(last), mode.data());
  }
  for (Index i = 0; i < count; ++i) factors[i] /= scales_[i];
  double gain = 0;
  for (int step = 0; step < policy.weak.most_inverse_steps; ++step) {
    Vector shares = factors;
    for (const double size = norm(mode); double& share : shares) share /= size;
    mode = system.precondition(system.load(mode, shares));
    if (!(norm(mode) < policy.weak.singular_gain)) refuse_singular(system);
    if (std::exchange(gain, norm(mode)) * policy.weak.settled_gain > gain) break;
  }
  mode_ = system.field(mode);
  return gain;
}

}  // namespace jetspan::detail::weak
