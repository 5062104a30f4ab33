#include "solve/verify/verdict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "solve/forms/condition_count.h"
#include "solve/forms/policy.h"
#include "solve/solution/describe.h"

namespace jetspan::detail {

bool conditions_met(const Result& result, double tolerance) {
  return result.imbalance <= std::clamp(policy.verdict.imbalance * tolerance, policy.verdict.least_imbalance,
                                        policy.verdict.most_imbalance);
}

bool has_converged(const Result& result, double tolerance) {
  return result.estimate() <= tolerance && conditions_met(result, tolerance) &&
         (result.indicator <= policy.verdict.indicator * tolerance ||
          result.indicator < policy.verdict.rounding);
}

Failure explain(const Budget& budget, const Model& model, const Result& result, double tolerance, Stop stop) {
  if (stop == Stop::clash)
    return {Status::ill_posed,
            "there are more conditions than the equations need, and however fine the patches are they cannot "
            "all hold: " +
                surplus_conditions(model)};
  if (result.unmet != nullptr && result.imbalance > policy.verdict.named_imbalance &&
      (stop == Stop::rounding || stop == Stop::no_gain))
    return {Status::not_converged, fmt::format("{} stays off by {:.1g} of its terms however fine the patches "
                                               "are; it may clash with the other conditions",
                                               quoted(result.unmet->source), result.imbalance)};
  std::string cause;
  const std::string where =
      result.worst_point.empty()
          ? ""
          : fmt::format(" The fit is worst near {}.", describe_point(model, result.worst_point));
  switch (stop) {
    case Stop::clash:
    case Stop::rounding: cause = "rounding errors allow no more digits on this problem"; break;
    case Stop::no_gain:
      cause =
          "refinement no longer lowers the error: the solution is singular somewhere, or very sensitive to "
          "its data";
      break;
    case Stop::too_dear:
      cause =
          "the error falls too slowly with refinement: the solution is not smooth, or has very much detail";
      break;
    case Stop::time:
      cause = budget.monitor.was_cancelled() ? "the solve was interrupted"
                                             : "more refinement would not fit the time limit";
      break;
    case Stop::memory: cause = fmt::format("more refinement would not fit {}", budget.memory_limit()); break;
  }
  if (result.failure)
    return {result.failure->status, fmt::format("{}, and {}", cause, result.failure->message)};
  if (result.errors.empty()) return {Status::not_converged, cause + ", and the error is not yet estimated"};
  const auto worst = std::max_element(result.errors.begin(), result.errors.end());
  const std::string state =
      *worst > policy.estimate.no_digit
          ? fmt::format("no digit of {} is sure", model.unknowns[worst - result.errors.begin()])
      : *worst > tolerance ? fmt::format("the estimated error of {} is {:.1e}, above the tolerance",
                                         model.unknowns[worst - result.errors.begin()], *worst)
                           : "some detail is not resolved, so the estimate cannot be trusted";
  return {Status::not_converged, fmt::format("{}; {}.{}", state, cause, stop == Stop::rounding ? "" : where)};
}

Failure lack_of_norm(const Model& model, int unknown) {
  std::vector<std::string> others = model.unknowns;
  others.erase(others.begin() + unknown);
  return {Status::not_converged,
          fmt::format("the error of {} does not fall: it seems to have no finite norm, as a pressure has "
                      "none where a wall's velocity jumps. The other unknowns meet the tolerance; to ask "
                      "only for those, put tolerance_for = [\"{}\"] under [solver]",
                      model.unknowns[unknown], fmt::join(others, "\", \""))};
}

Failure lack_of_balance() {
  return {
      Status::ill_posed,
      "the problem has no solution: the sources in the domain and the fluxes through its boundary do not "
      "balance, and no condition lets the difference out. Correct the data, or fix a value on some part of "
      "the boundary"};
}

}  // namespace jetspan::detail
