#pragma once

// Jets of y = s(z) from jets of z, and the reverse sweep, for one unit at one point.
//
// A jet is a list of channels, `stride` doubles apart: the value, and then derivatives with respect to the
// coordinates. By Faa di Bruno's formula, a channel of y is a sum of terms
//
//     coefficient * s^(k)(z) * (a product of k channels of z).
//
// A Laplacian fits the same form: L(y) = s'(z) L(z) + s''(z) sum_i z_i^2. The reverse sweep turns the
// adjoint of y into the adjoint of z in place; it needs one more derivative of s than the forward sweep.

#include <cstdint>

#include "core/host_device.h"
#include "core/multi_index.h"
#include "core/points.h"

namespace jetspan::detail {

/// s, s', s'', ... at one argument.
struct Derivatives {
  static constexpr int count = max_derivative_order + 2;
  double of_order[count];  // NOLINT: std::array is not callable on a device
};

/// What a channel holds, as far as the jets of linear and quadratic functions need to know.
struct Channel {
  int order = 0;
  /// One bit for each axis: that of a first derivative, or those whose pure second derivatives are summed.
  /// 0 for every other channel. These are the halves of an `Axes`, which a device's arrays would not align.
  std::uint64_t low_axes = 0, high_axes = 0;

  JETSPAN_HOST_DEVICE bool has(int axis) const {
    return ((axis < 64 ? low_axes : high_axes) >> axis % 64 & 1U) != 0;
  }
};

struct JetTerm {
  int channel = 0;
  int count = 0;                        ///< k above.
  int factors[max_derivative_order]{};  // NOLINT: as above
  double coefficient = 1;
};

/// What a term adds to its channel of y. `slope` is s^(k), and `count` is `term.count`.
JETSPAN_HOST_DEVICE inline double term_value(const JetTerm& term, int count, double slope, const double* z,
                                             Index stride) {
  double product = term.coefficient * slope;
  for (int i = 0; i < count; ++i) product *= z[term.factors[i] * stride];
  return product;
}

/// Passes a term's share of the adjoint on to its factors and to the value. `next_slope` is s^(k+1).
/// A channel's own term, s' z, replaces that channel's adjoint, so it must come last.
JETSPAN_HOST_DEVICE inline void reverse_term(const JetTerm& term, int count, double slope, double next_slope,
                                             const double* z, double* adjoint, Index stride) {
  const double seed = adjoint[term.channel * stride];
  adjoint[0] += seed * term_value(term, count, next_slope, z, stride);
  if (count == 1) {
    adjoint[term.channel * stride] = seed * slope;
    return;
  }
  for (int i = 0; i < count; ++i) {
    double product = seed * term.coefficient * slope;
    for (int j = 0; j < count; ++j)
      if (j != i) product *= z[term.factors[j] * stride];
    adjoint[term.factors[i] * stride] += product;
  }
}

/// Any set of channels, from its table of terms. Writes every channel of y but the value.
JETSPAN_HOST_DEVICE inline void compose(const JetTerm* terms, int term_count, const Derivatives& s,
                                        const double* z, double* y, Index stride) {
  double sum = 0;
  for (int t = 0; t < term_count; ++t) {
    const JetTerm& term = terms[t];
    sum += term_value(term, term.count, s.of_order[term.count], z, stride);
    if (term.count > 1) continue;
    y[term.channel * stride] = sum;
    sum = 0;
  }
}

JETSPAN_HOST_DEVICE inline void reverse_compose(const JetTerm* terms, int term_count, const Derivatives& s,
                                                const double* z, double* adjoint, Index stride) {
  adjoint[0] *= s.of_order[1];
  for (int t = 0; t < term_count; ++t) {
    const int k = terms[t].count;
    reverse_term(terms[t], k, s.of_order[k], s.of_order[k + 1], z, adjoint, stride);
  }
}

/// Which second derivatives a jet holds along its leading axes.
enum class SecondOrder {
  pure,    ///< One channel for each axis.
  summed,  ///< Their sum, in one channel.
  full,    ///< The pure ones, then the mixed ones in lexicographic order.
};

/// Unrolled rules for the value, `First` first derivatives, and second ones along the first `Second` of them.
template <int First, int Second, SecondOrder Kind>
struct UnrolledJet {
  static constexpr int order = Second > 0 ? 2 : First > 0 ? 1 : 0;
  static constexpr int second_channels = Kind == SecondOrder::summed ? 1
                                         : Kind == SecondOrder::pure ? Second
                                                                     : Second * (Second + 1) / 2;
  static constexpr int channels = 1 + First + second_channels;

  /// Calls `visit(i, j, channel)` for each product z_i z_j in a second-order channel.
  template <class Visit>
  JETSPAN_HOST_DEVICE static void for_each_product(Visit visit) {
    for (int i = 0; i < Second; ++i) visit(1 + i, 1 + i, 1 + First + (Kind == SecondOrder::summed ? 0 : i));
    if constexpr (Kind == SecondOrder::full) {
      int channel = 1 + First + Second;
      for (int i = 0; i < Second; ++i)
        for (int j = i + 1; j < Second; ++j) visit(1 + i, 1 + j, channel++);
    }
  }

  /// Writes every channel of y but the value.
  JETSPAN_HOST_DEVICE static void compose(double s1, double s2, const double* z, double* y, Index stride) {
    double in[channels], out[channels];  // NOLINT: as above
    for (int c = 1; c < channels; ++c) {
      in[c] = z[c * stride];
      out[c] = s1 * in[c];
    }
    for_each_product([&](int i, int j, int c) { out[c] += s2 * in[i] * in[j]; });
    for (int c = 1; c < channels; ++c) y[c * stride] = out[c];
  }

  JETSPAN_HOST_DEVICE static void reverse(double s1, double s2, double s3, const double* z, double* adjoint,
                                          Index stride) {
    double in[channels], seed[channels], out[channels];  // NOLINT: as above
    out[0] = s1 * adjoint[0];
    for (int c = 1; c < channels; ++c) {
      in[c] = z[c * stride];
      seed[c] = adjoint[c * stride];
      out[c] = s1 * seed[c];
      out[0] += s2 * seed[c] * in[c];
    }
    for_each_product([&](int i, int j, int c) {
      out[0] += s3 * seed[c] * in[i] * in[j];
      out[i] += s2 * seed[c] * in[j];
      out[j] += s2 * seed[c] * in[i];
    });
    for (int c = 0; c < channels; ++c) adjoint[c * stride] = out[c];
  }
};

/// The template arguments of an `UnrolledJet`. `first` is -1 for channels that have no such form.
struct JetShape {
  int first = -1, second = 0;
  SecondOrder kind = SecondOrder::pure;
};

constexpr int max_unrolled_axes = 4;

/// Calls `use(UnrolledJet<...>{})` for the shape, if its rules are unrolled, and says whether they are.
template <int First = 0, int Second = 0, class Use>
bool with_unrolled_jet(const JetShape& shape, Use&& use) {
  if (shape.first == First && shape.second == Second) {
    if constexpr (Second >= 2) {
      if (shape.kind == SecondOrder::summed) use(UnrolledJet<First, Second, SecondOrder::summed>{});
      if (shape.kind == SecondOrder::full) use(UnrolledJet<First, Second, SecondOrder::full>{});
    }
    if (shape.kind == SecondOrder::pure) use(UnrolledJet<First, Second, SecondOrder::pure>{});
    return true;
  }
  if constexpr (Second < First) return with_unrolled_jet<First, Second + 1>(shape, use);
  if constexpr (Second == First && First < max_unrolled_axes)
    return with_unrolled_jet<First + 1, 0>(shape, use);
  return false;
}

}  // namespace jetspan::detail
