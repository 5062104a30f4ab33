#include "api/far_integrals.h"

#include <fmt/format.h>

#include "api/devices.h"
#include "core/sampling.h"
#include "jetspan/errors.h"
#include "linalg/norm.h"
#include "solve/drivers/solve_auto.h"

namespace jetspan::detail {
namespace {

/// The error of an integral, which is a cautious bound, should be within the first of these times the
/// solution's estimate, or the second. It must be within the third and the fourth.
constexpr double wanted_loss = 30, wanted_error = 1e-9, allowed_loss = 1000, allowed_error = 1e-6;
/// The next solve aims so many times below what it seems to need, gains at most the second number, and is no
/// tighter than the third or, in time, the fourth.
constexpr double undershoot = 30, longest_stride = 1e4, tightest_steady = 1e-13, tightest_march = 2e-10;
/// It may take so many times as long as the first, and so many seconds more.
constexpr double time_factor = 30, more_seconds = 5;
constexpr Index check_points = 64;

double estimate_of(const Outcome& outcome) { return outcome.summary.error_estimate.value_or(INFINITY); }

/// Newton's method may have found another solution, and modes that share an eigenvalue may be mixed anew.
bool is_same_solution(const Model& model, const Outcome& first, const Outcome& finer) {
  Random random(1);
  const Points points = sample_interior(model.domain, check_points, Sampling::halton, random);
  const std::vector<Slot> slots = value_slots(model.unknown_count() - model.auxiliary_count);
  return std::ranges::equal(first.modes, finer.modes, [&](const Mode& a, const Mode& b) {
    const Matrix values = a.field.evaluate(points, slots);
    Matrix change = b.field.evaluate(points, slots), sum = change;
    add_multiple(-1, values, change);
    add_multiple(1, values, sum);
    return std::min(norm(change.values()), model.eigen ? norm(sum.values()) : INFINITY) <=
           (allowed_error + wanted_loss * estimate_of(first)) * norm(values.values());
  });
}

std::optional<Outcome> solved_to(const Solved& solved, double tolerance, int threads) try {
  const Model& model = solved.problem->model;
  const Options options{.tolerance = tolerance,
                        .threads = threads,
                        .max_seconds = time_factor * solved.outcome.summary.seconds + more_seconds};
  Monitor monitor(options);
  Outcome finer = solve_auto(model, options, *make_device(options), monitor, Couplings::all,
                             model.field_fit.fields.empty() ? nullptr : solved.outcome.modes.data());
  return is_same_solution(model, solved.outcome, finer) ? std::optional(std::move(finer)) : std::nullopt;
} catch (const ResourceError&) {
  return std::nullopt;
}

}  // namespace

void read_with_far_integrals(const Solved& solved, int threads, const FarReading& read) {
  const double first = estimate_of(solved.outcome), wanted = std::max(wanted_loss * first, wanted_error);
  double error = read(solved.outcome);
  if (error <= wanted || !solved.outcome.summary.succeeded()) return;
  auto& [mutex, outcomes, is_exhausted] = *solved.finer;
  const std::scoped_lock lock(mutex);
  const double tightest = solved.problem->model.time_axis ? tightest_march : tightest_steady;
  const Graph& graph = solved.problem->model.graph;
  is_exhausted = is_exhausted || (!solved.has_callbacks && !graph.callbacks().empty());
  for (std::size_t k = 0; error > wanted; ++k) {
    if (k == outcomes.size()) {
      const double last = k == 0 ? first : estimate_of(outcomes.back());
      const double tolerance =
          std::max(tightest, last / std::min(longest_stride, undershoot * error / wanted));
      std::optional<Outcome> finer =
          is_exhausted || last < 3 * tightest ? std::nullopt : solved_to(solved, tolerance, threads);
      is_exhausted = !finer || !finer->summary.succeeded();
      if (!finer || !(estimate_of(*finer) < last / 2)) break;
      outcomes.push_back(std::move(*finer));
    }
    error = read(outcomes[k]);
  }
  if (std::isfinite(error) && error > std::max(allowed_loss * first, allowed_error))
    throw InputError(
        fmt::format("an integral to infinity magnifies the solution's error far out, to {:.0e} of its value, "
                    "and no finer solve could be made. End it where the integrand has faded, as in "
                    "integral(... where {} < 100), or make it an output, which comes with its error",
                    error,
                    solved.problem->model
                        .coordinates[std::ranges::find_if(solved.problem->model.maps, &AxisMap::is_infinite) -
                                     solved.problem->model.maps.begin()]));
}

}  // namespace jetspan::detail
