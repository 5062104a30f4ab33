#pragma once

// A radial unit is f(z) with z = alpha r^2 + beta, where r is the distance from the network's input to the
// unit's centre. The jets of z are those of a quadratic, and the rules of jet_rules.h do the rest.
//
//   gaussian  exp(-r^2 / c^2)    f = exp(-z)         alpha = 1 / c^2   beta = 0
//   markoff   exp(-c r)          f = exp(-sqrt(z))   alpha = c^2       beta = 0
//   imq       (r^2 + c^2)^-k     f = z^-k            alpha = 1         beta = c^2

#include <cmath>

#include "autodiff/jet_rules.h"
#include "jetspan/options.h"

namespace jetspan::detail {

/// alpha and beta, and their derivatives with respect to the shape parameter c.
struct RadialCoefficients {
  double alpha, beta, alpha_slope, beta_slope;
};

JETSPAN_HOST_DEVICE inline RadialCoefficients radial_coefficients(RadialFunction kind, double c) {
  switch (kind) {
    case RadialFunction::gaussian: return {1 / (c * c), 0, -2 / (c * c * c), 0};
    case RadialFunction::markoff: return {c * c, 0, 2 * c, 0};
    default: return {1, c * c, 0, 2 * c};
  }
}

/// The Markoff function has a cusp at its centre. Within c r = 1e-12 of it, every derivative is taken as 0.
JETSPAN_HOST_DEVICE inline Derivatives markoff_derivatives(double z) {
  const double r = ::sqrt(z);
  Derivatives s{{::exp(-r)}};
  if (r < 1e-12) return s;
  // f solves 4 z f'' + 2 f' = f, so 4 z f^(k+2) = f^(k) - (4 k + 2) f^(k+1).
  s.of_order[1] = -s.of_order[0] / (2 * r);
  for (int k = 0; k + 2 < Derivatives::count; ++k)
    s.of_order[k + 2] = (s.of_order[k] - (4 * k + 2) * s.of_order[k + 1]) * (0.25 / z);
  return s;
}

JETSPAN_HOST_DEVICE inline Derivatives radial_derivatives(RadialFunction kind, double imq_power, double z) {
  if (kind == RadialFunction::markoff) return markoff_derivatives(z);
  if (kind == RadialFunction::gaussian) {
    const double f = ::exp(-z);
    return {{f, -f, f, -f, f, -f}};
  }
  Derivatives s{{imq_power == 0.5 ? 1 / ::sqrt(z) : ::pow(z, -imq_power)}};
  for (int k = 1; k < Derivatives::count; ++k)
    s.of_order[k] = s.of_order[k - 1] * (1 - k - imq_power) * (1 / z);
  return s;
}

/// One radial unit seen from one point.
struct RadialSite {
  int dimension;
  const double* input;   ///< The point, mapped.
  const double* scale;   ///< Of the input map.
  const double* center;  ///< In mapped coordinates.
  RadialCoefficients coefficients;
};

/// A channel of the jet of r^2.
JETSPAN_HOST_DEVICE inline double squared_distance(const RadialSite& site, Channel channel) {
  double sum = 0;
  for (int axis = 0; axis < site.dimension; ++axis) {
    const double offset = site.input[axis] - site.center[axis], scale = site.scale[axis];
    if (channel.order == 0) {
      sum += offset * offset;
    } else if (channel.has(axis)) {
      sum += 2 * scale * (channel.order == 1 ? offset : scale);
    }
  }
  return sum;
}

/// A channel of the jet of z.
JETSPAN_HOST_DEVICE inline double radial_argument(const RadialSite& site, Channel channel) {
  return site.coefficients.alpha * squared_distance(site, channel) +
         (channel.order == 0 ? site.coefficients.beta : 0);
}

/// The derivative of that channel with respect to the shape parameter.
JETSPAN_HOST_DEVICE inline double radial_shape_slope(const RadialSite& site, Channel channel) {
  return site.coefficients.alpha_slope * squared_distance(site, channel) +
         (channel.order == 0 ? site.coefficients.beta_slope : 0);
}

/// The derivative of that channel with respect to one coordinate of the centre.
JETSPAN_HOST_DEVICE inline double radial_center_slope(const RadialSite& site, Channel channel, int axis) {
  if (channel.order == 0) return -2 * site.coefficients.alpha * (site.input[axis] - site.center[axis]);
  return channel.order == 1 && channel.has(axis) ? -2 * site.coefficients.alpha * site.scale[axis] : 0;
}

}  // namespace jetspan::detail
