#include <cmath>
#include <nlohmann/json.hpp>

#include "summary.h"

namespace jetspan::cli {

std::string json_summary(const Solution& solution, bool with_profile) {
  using Json = nlohmann::ordered_json;
  const Summary& summary = solution.summary();
  Json json;
  json["status"] = to_string(summary.status);
  json["message"] = summary.message;
  json["method"] = to_string(solution.method());
  if (!summary.basis.empty()) json["basis"] = summary.basis;
  if (!summary.coupling.empty()) json["coupling"] = summary.coupling;
  if (summary.error_estimate) json["error_estimate"] = *summary.error_estimate;
  json["residual"] = summary.residual;
  json["seconds"] = summary.seconds;
  if (summary.error) json["error"] = {{"l2", summary.error->l2}, {"linf", summary.error->linf}};
  for (const FittedConstant& constant : summary.fitted)
    json["fitted"][constant.name] = {{"value", constant.value}, {"stderr", constant.standard_error}};
  if (!summary.eigenvalues.empty()) json["eigenvalues"] = summary.eigenvalues;
  if (!summary.eigenvalues_im.empty()) json["eigenvalues_im"] = summary.eigenvalues_im;
  for (const OutputValue& output : summary.outputs) {
    Json& entry = json["outputs"][output.name] = {{"value", output.value}, {"error", output.error}};
    if (output.is_unbounded) entry["unbounded"] = true;
    for (std::size_t axis = 0; axis < output.place.size(); ++axis)
      if (!std::isnan(output.place[axis])) entry["at"][solution.coordinates()[axis]] = output.place[axis];
  }
  json["patches"] = summary.patches;
  json["steps"] = summary.steps;
  json["cut_short"] = summary.cut_short;
  json["notes"] = summary.notes;
  if (with_profile)
    for (const Phase& phase : summary.profile)
      json["profile"][phase.name] = {{"seconds", phase.seconds}, {"flops", phase.flops}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace jetspan::cli
