#pragma once

#include <optional>

#include "solve/discrete/learned/collocation.h"

namespace jetspan::detail::learned {

/// The approximation with one more feature, trained: the best of a ridge, a radial function and a product.
/// Nothing unless that lowers the residual clearly, and as more than the power `order` of the layer's size.
///
/// Random starts see next to nothing in many dimensions. So each starts from the lines through one point,
/// along each axis, of a function that is known everywhere: the residual, the data, or the approximation
/// itself.
std::optional<Approximation> with_new_feature(Context& context, Approximation approximation, double order);

}  // namespace jetspan::detail::learned
