#include "solve/solution/mode_order.h"

#include "solve/solution/mode_size.h"

namespace jetspan::detail {

void finish_modes(const Model& model, const EigenRequest& request, Outcome& outcome) {
  const auto value_of = [&](const Mode& mode) { return request.value_in(mode.parameters); };
  std::vector<Mode>& modes = outcome.modes;
  double size = 0;
  for (const Mode& mode : modes) size = std::max(size, std::abs(value_of(mode)));
  const double share = std::clamp(outcome.summary.error_estimate.value_or(0), 1e-13, 1e-3);
  for (Mode& mode : modes)
    if (const std::complex<double> value = value_of(mode);
        std::abs(value.imag()) <= std::max(share * std::abs(value), 1e-13 * size))
      request.set(mode.parameters, value.real());
  std::ranges::stable_sort(modes, {}, [&](const Mode& mode) { return value_of(mode).real(); });
  for (auto first = modes.begin(); first != modes.end() && request.is_complex;) {
    const auto last = std::find_if(first + 1, modes.end(), [&](const Mode& mode) {
      return value_of(mode).real() - value_of(*first).real() > 10 * share * std::abs(value_of(mode));
    });
    std::stable_sort(first, last,
                     [&](const Mode& a, const Mode& b) { return value_of(a).imag() < value_of(b).imag(); });
    first = last;
  }
  for (Mode& mode : modes) {
    set_mode_size(model, mode);
    outcome.summary.eigenvalues.push_back(value_of(mode).real());
    if (request.is_complex) outcome.summary.eigenvalues_im.push_back(value_of(mode).imag());
  }
}

}  // namespace jetspan::detail
