#include "solve/forms/weak/coefficients.h"

#include <numeric>

#include "linalg/product.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// A pivot below this share of its diagonal entry is a zero that rounding has left.
constexpr double least_pivot = 1e-13;

bool has_positive_pivots(Matrix a) {
  const Matrix original = a;
  for (Index k = 0; k < a.rows(); ++k) {
    if (!(a(k, k) > least_pivot * std::abs(original(k, k)))) return false;
    for (Index i = k + 1; i < a.rows(); ++i) add_multiple(-a(i, k) / a(k, k), a.row(k), a.cols(), a.row(i));
  }
  return true;
}

/// In a system of conservation laws every unknown takes part in the fastest wave. This bounds its speed from
/// each unknown's own and from each pair's coupling, and gives it to all, as in Rusanov's flux.
void share_fastest_wave(const Channels& channels, const Matrix& sizes, std::span<const double> capacities,
                        std::vector<Vector3>& speeds) {
  for (int axis = 0; axis < channels.dimension; ++axis) {
    const auto drift = [&](int i, int j) {
      return (sizes(channels.gradient(i, axis), j) + sizes(i, channels.gradient(j, axis))) / capacities[i];
    };
    double fastest = 0;
    for (int i = 0; i < channels.primal; ++i) {
      double speed = speeds[i][axis] / capacities[i];
      for (int j = 0; j < channels.primal; ++j)
        if (j != i && capacities[j] > 0) speed += std::sqrt(drift(i, j) * drift(j, i));
      if (capacities[i] > 0) fastest = std::max(fastest, speed);
    }
    for (int i = 0; i < channels.primal; ++i)
      speeds[i][axis] = std::max(speeds[i][axis], capacities[i] * fastest);
  }
}

}  // namespace

Coefficients::Coefficients(const Channels& channels, const Pointwise& terms, const Matrix& partials,
                           std::span<const double> weights)
    : channels_(channels),
      means_(channels.count(), channels.count()),
      sizes_(channels.count(), channels.count()),
      stiffness_(channels.primal),
      speeds_(channels.primal) {
  const double measure = std::reduce(weights.begin(), weights.end());
  std::vector<double> capacities(channels.has_outlets ? channels.primal : 0);
  for (Index row = 0; row < partials.rows(); ++row) {
    const Tape::Partial partial = terms.with_partials.partials()[row];
    const int output = terms.outputs[partial.output], input = terms.inputs[partial.input];
    if (input == Pointwise::fixed) continue;
    const std::span values(partials.row(row), partials.cols());
    const auto [least, most] = std::ranges::minmax(values);
    const double mean = dot(values.data(), weights.data(), partials.cols()) / measure;
    if (const int order = terms.rates[partial.input]; order > 0) {
      rate_terms_.push_back(
          {channels.owner(output), {input, MultiIndex().plus(channels.dimension, order)}, mean});
      if (output == input && input < std::ssize(capacities)) capacities[input] = std::abs(mean);
      continue;
    }
    means_(output, input) = mean;
    sizes_(output, input) = least * most >= 0 ? std::abs(mean) : (most - least) / 4;
    backward_ = backward_ || !std::isfinite(mean);

    const int unknown = channels.owner(output);
    if (unknown >= channels.primal || channels.owner(input) != unknown) continue;
    if (output == input && output != unknown) backward_ = backward_ || least < 0;
    if (channels.is_gradient(output) != channels.is_gradient(input))
      speeds_[unknown][std::max(output, input) - channels.gradient(unknown, 0)] += std::max(-least, most);
  }
  if (channels.has_outlets) share_fastest_wave(channels, sizes_, capacities, speeds_);
  for (int i = 0; i < channels.primal; ++i)
    for (int axis = 0; axis < channels.dimension; ++axis) {
      const int own = channels.gradient(i, axis);
      double& stiffness = stiffness_[i][axis] = mean(own, own);
      for (int other = channels.gradient(0, 0); other < channels.scalar(0); ++other) {
        const double left = mean(own, own) - mean(own, other) * mean(other, own) / mean(other, other);
        if (channels.owner(other) != i && left > least_pivot * mean(own, own))
          stiffness = std::min(stiffness, left);
      }
    }
  if (!backward_ && rate_terms_.empty()) find_free_solutions(std::pow(measure, 1.0 / channels.dimension));
}

Matrix Coefficients::across(const Vector3& normal) const {
  Matrix result(channels_.primal, channels_.primal);
  for (int i = 0; i < channels_.primal; ++i)
    for (int j = 0; j < channels_.primal; ++j)
      for (int a = 0; a < channels_.dimension; ++a)
        for (int b = 0; b < channels_.dimension; ++b)
          result(i, j) += normal[a] * normal[b] * mean(channels_.gradient(i, a), channels_.gradient(j, b));
  return result;
}

bool Coefficients::is_elliptic() const {
  if (backward_) return false;
  for (int a = 0; a < channels_.dimension; ++a)
    for (int b = 0; b <= a; ++b)
      for (const double sign : {-1.0, 1.0}) {
        // The diagonals are those of the axes as the first unknown's conductivity scales them.
        const Vector3 normal = moved(moved({}, b, sign / std::sqrt(std::abs(stiffness_[0][b]))), a,
                                     1 / std::sqrt(std::abs(stiffness_[0][a])));
        if (!has_positive_pivots(across(normal))) return false;
      }
  return true;
}

double Coefficients::stiffness(int unknown, const Vector3& normal) const {
  return dot(stiffness_[unknown], {normal[0] * normal[0], normal[1] * normal[1], normal[2] * normal[2]});
}

std::vector<Vector3> Coefficients::stiff_slope() const {
  const int first = channels_.gradient(0, 0), end = channels_.scalar(0);
  int lead = first;
  for (int channel = first; channel < end; ++channel)
    if (mean(channel, channel) > mean(lead, lead)) lead = channel;
  std::vector<Vector3> factors(channels_.primal);
  for (int channel = first; channel < end; ++channel) {
    const double factor = mean(lead, channel) / mean(lead, lead);
    if (policy.weak.stiff_ratio * (mean(channel, channel) - mean(channel, lead) * factor) > mean(lead, lead))
      return {};
    factors[channels_.owner(channel)][(channel - first) % channels_.dimension] = factor;
  }
  return channels_.dimension > 1 ? factors : std::vector<Vector3>();
}

double Coefficients::speed(int unknown, const Vector3& normal) const {
  return dot(speeds_[unknown], {std::abs(normal[0]), std::abs(normal[1]), std::abs(normal[2])});
}

// The equation of a test function's gradient is differentiated once, with the opposite sign.
FrozenOperator Coefficients::frozen() const {
  const auto along = [&](int channel, MultiIndex derivative) {
    return channels_.is_gradient(channel)
               ? derivative.plus((channel - channels_.gradient(0, 0)) % channels_.dimension)
               : derivative;
  };
  FrozenOperator result{rate_terms_};
  for (int output = 0; output < channels_.scalar(0); ++output)
    for (int input = 0; input < channels_.scalar(0); ++input)
      if (mean(output, input) != 0)
        result.terms.push_back({channels_.owner(output),
                                {channels_.owner(input), along(output, along(input, {}))},
                                channels_.is_gradient(output) ? -mean(output, input) : mean(output, input)});
  return result;
}

void Coefficients::find_free_solutions(double length) {
  const FrozenOperator symbol = frozen();
  if (std::ranges::all_of(symbol.terms, [](const auto& term) { return term.slot.derivative.order() == 2; }))
    return;
  for (int axis = 0; axis < channels_.dimension; ++axis) free_[axis] = free_solutions(symbol, axis, length);
}

}  // namespace jetspan::detail::weak
