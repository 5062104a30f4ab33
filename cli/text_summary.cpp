#include <fmt/format.h>

#include <cmath>

#include "summary.h"

namespace jetspan::cli {
namespace {

std::string fitted_text(const FittedConstant& constant) {
  if (std::isinf(constant.standard_error))
    return fmt::format("{:.12g} (the data do not determine it)", constant.value);
  if (!(constant.standard_error > 0)) return fmt::format("{:.12g}", constant.value);
  return fmt::format("{:.12g} +- {:.2g}", constant.value, constant.standard_error);
}

std::string output_text(const OutputValue& output, const std::vector<std::string>& coordinates) {
  std::string text = output.is_unbounded ? "unbounded" : fmt::format("{:.12g}", output.value);
  if (!output.is_unbounded && !std::isnan(output.error)) text += fmt::format(" +- {:.2g}", output.error);
  for (std::size_t axis = 0, count = 0; axis < output.place.size(); ++axis)
    if (!std::isnan(output.place[axis]))
      text +=
          fmt::format("{} {} = {:.6g}", count++ == 0 ? " at" : ",", coordinates[axis], output.place[axis]);
  return text;
}

}  // namespace

std::string text_summary(const Solution& solution) {
  const Summary& summary = solution.summary();
  std::string text = solution.title().empty() ? "" : solution.title() + '\n';
  const auto line = [&text](std::string_view name, std::string_view value) {
    text += fmt::format("{:<15} {}\n", name, value);
  };
  line("status", to_string(summary.status));
  line("method", to_string(solution.method()));
  if (!summary.basis.empty()) line("basis", summary.basis);
  if (!summary.coupling.empty()) line("coupling", summary.coupling);
  if (summary.error_estimate) line("error estimate", fmt::format("{:.1e}", *summary.error_estimate));
  if (summary.error)
    line("true error",
         fmt::format("{:.1e} relative L2, {:.1e} at most", summary.error->l2, summary.error->linf));
  line("residual", fmt::format("{:.1e}", summary.residual));
  for (const FittedConstant& constant : summary.fitted) line(constant.name, fitted_text(constant));
  for (std::size_t k = 0; k < summary.eigenvalues.size(); ++k) {
    const double imaginary = k < summary.eigenvalues_im.size() ? summary.eigenvalues_im[k] : 0;
    line(fmt::format("eigenvalue {}", k + 1),
         fmt::format("{:.12g}{}", summary.eigenvalues[k],
                     imaginary == 0
                         ? ""
                         : fmt::format(" {} {:.12g}i", imaginary < 0 ? '-' : '+', std::abs(imaginary))));
  }
  for (const OutputValue& output : summary.outputs)
    line(output.name, output_text(output, solution.coordinates()));
  if (solution.method() == Method::automatic)
    line("patches", std::to_string(summary.patches));
  else
    line("training steps", std::to_string(summary.steps));
  line("seconds", fmt::format("{:.2f}", summary.seconds));
  return text;
}

std::string profile_table(const Summary& summary) {
  std::string text = fmt::format("{:<24} {:>9} {:>9}\n", "phase", "seconds", "GFLOP/s");
  for (const Phase& phase : summary.profile) {
    const bool has_speed = phase.flops > 0 && phase.seconds > 0;
    text += fmt::format("{:<24} {:>9.3f} {:>9}\n", phase.name, phase.seconds,
                        has_speed ? fmt::format("{:.1f}", phase.flops / phase.seconds * 1e-9) : "-");
  }
  return text;
}

}  // namespace jetspan::cli
