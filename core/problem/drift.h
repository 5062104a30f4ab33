#pragma once

#include "core/model.h"

namespace jetspan::detail {

/// For one unknown with  a u_xx + b u_x,  the mean of  -b / 2a  along each axis: the rate at which its modes
/// grow along it. It is zero along a periodic one, and empty for other problems.
std::vector<double> drift_rates(const Model& model);

/// The flux form for v, where  u = exp(rates . x) v.  The problem must be linear, with no source.
Model without_drift(Model model, std::span<const double> rates);

}  // namespace jetspan::detail
