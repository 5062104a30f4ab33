#include "api/goals.h"

#include <fmt/format.h>

#include "api/evaluator.h"
#include "core/parallel.h"
#include "jetspan/errors.h"
#include "solve/solution/describe.h"

namespace jetspan::detail {
namespace {

/// A function of some coordinates is compared at so many points.
constexpr int function_points = 12;
/// Of the tolerance, for rules and searches.
constexpr double reading_share = 0.03;
/// Rounding, relative to the size of an output's terms, and the tightest tolerance that is tried; and
/// rounding at the worst point.
constexpr double rounding = 1e-14, point_rounding = 1e-11;
/// Where no unknown has a tolerance, the first solve is so many times looser. So is one that is only to
/// compare with.
constexpr double first_slack = 10, loosest = 0.03;
/// Below this estimate a finer solve may fail, or take very long.
constexpr double near_rounding = 1e-8;
/// One solve is a reference for another if its estimate is this many times smaller.
constexpr double clear_gain = 3;
/// The next solve aims so many times below what it needs, and gains at most the second number.
constexpr double margin = 3, most_gain = 1e3;
/// An extreme is unbounded if it twice grows by the first share while its patch shrinks by the second number,
/// and if its growth for each halving keeps the third share.
constexpr double least_growth = 2e-4, shrinkage = 1.9, kept_growth = 0.8;

/// Patches below this share of the domain are graded towards a point.
constexpr double graded_width = 0.02;
/// A derivative in a re-entrant corner is believed once it changes by less than this share.
constexpr double corner_change = 1e-5;

/// In the plane, multipoles are quick to reach this estimate, with which their layers show a weak singularity
/// that a peak would otherwise miss.
constexpr double peak_estimate = 1e-5;

/// The readings of one output: at the upper ends first.
using Readings = std::vector<Reducer::Reading>;

std::vector<Readings> read_outputs(const Compiled& problem, const Mode& mode, int threads, double uncertainty,
                                   double accuracy) {
  Evaluator evaluator(problem, mode, threads, uncertainty, accuracy);
  const Box& bounds = problem.model.domain.bounds();
  std::vector<Readings> all;
  for (const Output& output : problem.outputs) {
    const Axes axes = evaluator.dependence(output.node);
    Readings& readings = all.emplace_back();
    for (int k = 0; k < (axes == 0 ? 1 : function_points); ++k) {
      std::vector<double> at = bounds.hi;
      for (int axis = 0; axis < bounds.dimension(); ++axis)
        at[axis] -= bounds.width(axis) * std::fmod(k * std::sqrt(axis + 5.3), 1);
      readings.push_back(with_place({.label = "the output " + output.name}, 0,
                                    [&] { return evaluator.read(output.node, at); }));
      if (axes == 0) break;
      for (int axis = 0; axis < bounds.dimension(); ++axis)
        at[axis] = (axes >> axis & 1U) != 0 ? at[axis] : NAN;
      readings.back().place = at;
    }
  }
  return all;
}

/// Turns the outputs' places into the stated coordinates.
void restate_places(const Compiled& problem, const Mode& mode, std::vector<OutputValue>& outputs) {
  if (problem.model.maps.empty()) return;
  Evaluator evaluator(problem, mode, 1);
  for (OutputValue& output : outputs) output.place = evaluator.stated_point(output.place);
}

class Pursuit {
 public:
  Pursuit(const Compiled& problem, const Options& options, const SolveTo& solve)
      : problem_(problem),
        solve_(solve),
        tolerance_(options.tolerance),
        threads_(thread_count(options.threads)),
        peaks_(problem.outputs.size()) {}

  Outcome run(const Mode* start) {
    const Model& model = problem_.model;
    // Fields are fitted once. Only the solve with them is repeated.
    const bool has_fields = !model.field_fit.fields.empty();
    const bool starts_loose = !has_fields && (problem_.waives_unknowns || model.time_axis || model.eigen ||
                                              !model.observations.empty());
    double tolerance =
        starts_loose ? std::max(tolerance_, std::min(loosest, first_slack * tolerance_)) : tolerance_;
    best_ = solve_(tolerance, start);
    assess_first(tolerance, !has_fields);
    for (int idle = 0;
         !is_done() && best_.summary.status == Status::converged && idle < 2 && tolerance > rounding;) {
      const double estimate = best_.summary.error_estimate.value_or(0), excess = worst_excess();
      tolerance = std::min(tolerance, estimate) /
                  std::clamp(std::isfinite(excess) ? margin * excess : 0, margin, most_gain);
      tolerance = std::max(rounding, problem_.waives_unknowns ? tolerance : std::min(tolerance, tolerance_));
      Outcome next;
      try {
        next = solve_(tolerance, has_fields ? best_.modes.data() : best_.other ? &*best_.other : nullptr);
      } catch (const ResourceError&) {
        break;
      }
      if (has_fields)
        std::tie(next.summary.notes, next.summary.fitted) =
            std::tie(best_.summary.notes, best_.summary.fitted);
      const bool is_whole = next.summary.status == Status::converged ||
                            (next.summary.status == Status::not_converged && !model.time_axis);
      if (!is_whole ||
          !(next.summary.error_estimate.value_or(INFINITY) <= std::max(estimate, 100 * rounding))) {
        best_.summary.cut_short = next.summary.cut_short;
        break;
      }
      assess(next, next.summary.error_estimate.value_or(0) <= std::max(estimate / clear_gain, 100 * rounding)
                       ? readings_
                       : std::vector<Readings>());
      best_ = std::move(next);
      idle = worst_excess() < excess / 1.3 || !std::isfinite(excess) ? 0 : idle + 1;
    }
    give_verdict();
    restate_places(problem_, best_.modes[0], best_.summary.outputs);
    return std::move(best_);
  }

 private:
  /// A first solve that is far better than was asked may be too near to rounding for a finer one. It is then
  /// compared with a coarser one, if there is such. An output gains at least the root of what the unknowns
  /// do.
  void assess_first(double tolerance, bool may_repeat) {
    const double estimate = best_.summary.error_estimate.value_or(INFINITY);
    Outcome coarse;
    if (may_repeat && !best_.other && best_.summary.status == Status::converged &&
        estimate <= std::min(near_rounding, tolerance_ / most_gain))
      try {
        coarse = solve_(std::min(loosest, first_slack * first_slack * tolerance), nullptr);
      } catch (
          const ResourceError&) {  // NOLINT(bugprone-empty-catch): there is then nothing to compare with.
      }
    const double gain = coarse.summary.error_estimate.value_or(0) / std::max(estimate, rounding);
    if (coarse.summary.status != Status::converged || !(gain > clear_gain)) return assess(best_, {});
    assess(best_, read(coarse.modes[0], coarse.summary), std::min(1.0, margin / std::sqrt(gain)));
  }

  std::vector<Readings> read(const Mode& mode, const Summary& summary) {
    const std::vector<Readings> all =
        read_outputs(problem_, mode, threads_, summary.error_estimate.value_or(0),
                     std::max(rounding, reading_share * tolerance_));
    for (std::size_t k = 0; k < all.size(); ++k)
      if (const Reducer::Reading& peak = all[k][0];
          peak.width > 0 && (peaks_[k].empty() || peak.width * shrinkage < peaks_[k].back().width))
        peaks_[k].push_back(peak);
    return all;
  }

  /// Of a peak, for each e-fold shrinking of its patch, so many readings ago. NaN if it hardly grew, or was
  /// not read.
  double growth(std::size_t k, std::size_t back) const {
    const Readings& peaks = peaks_[k];
    if (peaks.size() <= back) return NAN;
    const Reducer::Reading &after = peaks[peaks.size() - back], &before = peaks[peaks.size() - back - 1];
    const double rise = std::abs(after.value) - std::abs(before.value);
    return rise > least_growth * std::abs(before.value) ? rise / std::log(before.width / after.width) : NAN;
  }

  bool is_unbounded(std::size_t k) const {
    return readings_[k][0].is_on_source || (growth(k, 1) > kept_growth * growth(k, 2) && growth(k, 3) > 0);
  }

  /// However slowly it grows, it has no limit until the growth is seen to fade.
  bool may_be_unbounded(std::size_t k) const {
    return growth(k, 1) > 0 && peaks_[k].back().width < graded_width &&
           !(growth(k, 1) <= kept_growth * growth(k, 2));
  }

  /// `others` are of a clearly coarser solve, or empty. The error is this share of the change from them.
  void assess(Outcome& outcome, std::vector<Readings> others, double share = 1) {
    if (outcome.other) others = read(*outcome.other, outcome.summary);
    readings_ = read(outcome.modes[0], outcome.summary);
    excesses_.clear();
    ++rounds_;
    for (std::size_t k = 0; k < readings_.size(); ++k) {
      double error = 0, largest = 0, size = 0;
      const bool has_values = std::ranges::any_of(
          readings_[k], [](const Reducer::Reading& own) { return !std::isnan(own.value); });
      for (std::size_t j = 0; j < readings_[k].size(); ++j) {
        const Reducer::Reading& own = readings_[k][j];
        if (std::isnan(own.value) && has_values) continue;
        const double change = others.empty() ? INFINITY : share * std::abs(own.value - others[k][j].value);
        error = std::max(error, std::isnan(change) ? INFINITY : change + own.error + rounding * own.size);
        largest = std::max(largest, std::abs(own.value));
        size = std::max(size, own.size);
      }
      // Lower orders at a singular corner would have changed a peak there.
      const bool is_steady = outcome.is_other_nested && error < least_growth * largest;
      // Two solutions may agree at a point by chance, and nested ones anywhere.
      if (outcome.is_other_nested || readings_[k][0].width > 0)
        error = std::max(error, outcome.summary.error_estimate.value_or(0) * size);
      const bool unbounded = is_unbounded(k);
      if ((may_be_unbounded(k) && !is_steady) ||
          (readings_[k][0].is_in_corner && error > corner_change * size))
        error = INFINITY;
      // A value at a point is no nearer to zero than the field is exact.
      if (const double noise =
              margin * outcome.summary.error_estimate.value_or(0) * size + point_rounding * size;
          readings_[k][0].width > 0 && largest <= noise)
        error = std::max(error, noise);
      outcome.summary.outputs.push_back({problem_.outputs[k].name, unbounded ? NAN : readings_[k][0].value,
                                         unbounded ? INFINITY : error, unbounded, readings_[k][0].place});
      // An output that is zero within its error is measured by its terms.
      const double scale = std::isfinite(error) && largest <= 2 * error ? std::max(size, largest) : largest;
      const bool is_settled = problem_.outputs[k].is_waived ? !others.empty() : error == 0;
      excesses_.push_back(is_settled ? 0 : error / (tolerance_ * scale));
      const Model& model = problem_.model;
      if (outcome.is_other_nested && model.dimension() == 2 && !model.domain.is_open() &&
          readings_[k][0].width > 0)
        excesses_.back() =
            std::max(excesses_.back(), outcome.summary.error_estimate.value_or(0) / peak_estimate);
    }
  }

  /// Of the errors over what they may be, for the outputs that more refinement could help.
  double worst_excess() const {
    double worst = 0;
    for (std::size_t k = 0; k < excesses_.size(); ++k)
      if (!is_unbounded(k) && !std::isnan(readings_[k][0].value))
        worst = std::max(worst, std::isnan(excesses_[k]) ? INFINITY : excesses_[k]);
    return worst;
  }

  bool meets_unknowns() const {
    return best_.summary.error_estimate.value_or(INFINITY) <=
           (problem_.waives_unknowns ? loosest : tolerance_);
  }
  bool is_done() const { return worst_excess() <= 1 && meets_unknowns(); }

  void give_verdict() {
    Summary& summary = best_.summary;
    if (summary.status != Status::converged && (rounds_ == 1 || !meets_unknowns())) return;
    summary.status = Status::not_converged;
    for (std::size_t k = 0; k < excesses_.size(); ++k) {
      const OutputValue& output = summary.outputs[k];
      if (problem_.outputs[k].is_waived || (excesses_[k] <= 1 && !output.is_unbounded)) continue;
      const std::string_view fix = "leave it out with tolerance_for under [solver]";
      summary.message =
          output.is_unbounded ? fmt::format(
                                    "the output {} is unbounded: it grows without limit towards {}, as at a "
                                    "point source, or a stress at a sharp inner corner. Round the corner, "
                                    "take it over a region clear of there, or {}",
                                    output.name, describe_point(problem_.model, output.place), fix)
          : std::isnan(output.value)
              ? fmt::format(
                    "the output {} has no value: its place holds no point of the domain, its formula is not "
                    "finite there, or its integral to infinity does not converge",
                    output.name)
          : std::isinf(output.error) ? fmt::format(
                                           "the output {} has no error estimate: it still grows as the "
                                           "patches shrink, or no finer solve could be made to compare with",
                                           output.name)
                                     : fmt::format(
                                           "the estimated error of the output {} is {:.1e} of its value, "
                                           "above the tolerance, and {}. Loosen the tolerance, or {}",
                                           output.name, excesses_[k] * tolerance_,
                                           summary.cut_short ? "more refinement would not fit the time limit"
                                                             : "refinement no longer lowers it",
                                           fix);
      return;
    }
    summary.status = meets_unknowns() ? Status::converged : Status::not_converged;
    summary.message = meets_unknowns() ? ""
                                       : "the estimated error is above the tolerance, and a finer solve "
                                         "failed or did not fit the limits";
  }

  const Compiled& problem_;
  const SolveTo& solve_;
  double tolerance_;
  int threads_, rounds_ = 0;
  Outcome best_;
  std::vector<Readings> readings_;  ///< Of the best, by output,
  std::vector<double> excesses_;    ///< and each one's error over what it may be.
  std::vector<Readings> peaks_;     ///< Of an extreme, on ever smaller patches.
};

}  // namespace

Outcome solve_for_outputs(const Compiled& problem, const Options& options, const SolveTo& solve,
                          const Mode* start) {
  return problem.outputs.empty() ? solve(options.tolerance, start)
                                 : Pursuit(problem, options, solve).run(start);
}

std::vector<OutputValue> outputs_of(const Compiled& problem, const Mode& mode, int threads) {
  std::vector<OutputValue> outputs;
  for (const Readings& readings : read_outputs(problem, mode, threads, 0, 1e-8))
    outputs.push_back(
        {problem.outputs[outputs.size()].name, readings[0].value, NAN, false, readings[0].place});
  return outputs;
}

}  // namespace jetspan::detail
