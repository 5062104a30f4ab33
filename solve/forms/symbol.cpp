#include "solve/forms/symbol.h"

#include <algorithm>
#include <cmath>

#include "solve/solution/moments.h"

namespace jetspan::detail {

double LocalScales::of(Slot slot) const {
  double size = unknowns[slot.unknown];
  for (int axis = 0; axis < std::ssize(wavenumbers); ++axis)
    for (int n = 0; n < slot.derivative[axis]; ++n) size *= wavenumbers[axis];
  return size;
}

Symbol::Symbol(const Tape& tape, const Matrix& partials)
    : outputs_(tape.output_count()), points_(partials.cols()) {
  terms_.reserve(partials.rows());
  for (Index p = 0; p < partials.rows(); ++p) {
    const auto [output, input] = tape.partials()[p];
    if (input < std::ssize(tape.slots()))
      terms_.push_back({output, tape.slots()[input], input, partials.row(p)});
  }
}

const double* Symbol::find(int output, int unknown, int axis, int order) const {
  const Slot slot{unknown, MultiIndex().plus(axis, order)};
  for (const Term& term : terms_)
    if (term.output == output && term.slot == slot) return term.coefficients;
  return nullptr;
}

Symbol Symbol::derivatives() const {
  Symbol result = *this;
  std::erase_if(result.terms_, [](const Term& term) { return term.slot.derivative.order() == 0; });
  return result;
}

Matrix Symbol::apply(const Matrix& jets) const {
  Matrix result(outputs_, points_);
  for (const Term& term : terms_)
    for (Index i = 0; i < points_; ++i) result(term.output, i) += term.coefficients[i] * jets(term.input, i);
  return result;
}

Matrix Symbol::sizes(const LocalScales& scales) const {
  Matrix result(outputs_, points_);
  for (const Term& term : terms_) {
    const double size = scales.of(term.slot);
    for (Index i = 0; i < points_; ++i) result(term.output, i) += std::abs(term.coefficients[i]) * size;
  }
  return result;
}

Matrix Symbol::unknown_sizes(const LocalScales& scales) const {
  Matrix result(outputs_, std::ssize(scales.unknowns));
  for (const Term& term : terms_)
    result(term.output, term.slot.unknown) +=
        mean_size({term.coefficients, term.coefficients + points_}) * scales.of(term.slot);
  return result;
}

Matrix Symbol::axis_shares(const LocalScales& scales) const {
  const Matrix totals = sizes(scales);
  Matrix shares(outputs_, std::ssize(scales.wavenumbers));
  for (const Term& term : terms_) {
    double share = 0;
    for (Index i = 0; i < points_; ++i)
      share += totals(term.output, i) > 0 ? std::abs(term.coefficients[i]) / totals(term.output, i) : 0;
    for (int axis = 0; axis < shares.cols(); ++axis)
      if (term.slot.derivative[axis] > 0) shares(term.output, axis) += share * scales.of(term.slot);
  }
  return shares;
}

FrozenOperator Symbol::frozen(Index point) const {
  FrozenOperator result;
  for (const Term& term : terms_) result.terms.push_back({term.output, term.slot, term.coefficients[point]});
  return result;
}

bool Symbol::is_elliptic(int unknown, int order, int axis, int normal, std::span<const double> wavenumbers,
                         double share) const {
  for (int output = 0; output < outputs_; ++output) {
    const double *along = find(output, unknown, axis, order), *across = find(output, unknown, normal, order);
    if (along == nullptr || across == nullptr) continue;
    std::vector<double> rivals(points_);
    for (const Term& term : terms_) {
      const int count = term.slot.derivative[normal];
      if (term.output != output || term.slot.unknown != unknown || count != term.slot.derivative.order())
        continue;
      const double size = std::pow(wavenumbers[normal], count);
      for (Index i = 0; i < points_; ++i) rivals[i] += std::abs(term.coefficients[i]) * size;
    }
    const double size = std::pow(wavenumbers[axis], order) / share;
    bool all = true;
    for (Index i = 0; i < points_ && all; ++i)
      all = along[i] * across[i] > 0 && std::abs(along[i]) * size > rivals[i];
    if (all) return true;
  }
  return false;
}

double Symbol::diffusion_share(int unknown, Index point, std::span<const double> normal,
                               double wavenumber) const {
  double share = 0;
  for (int output = 0; output < outputs_; ++output) {
    double drift = 0, diffusion = 0;
    for (int axis = 0; axis < std::ssize(normal); ++axis) {
      if (normal[axis] == 0) continue;
      if (const double* a = find(output, unknown, axis, 1)) drift += normal[axis] * a[point];
      if (const double* a = find(output, unknown, axis, 2))
        diffusion -= normal[axis] * normal[axis] * a[point];
    }
    if (diffusion != 0) share = std::max(share, 1 / (1 + std::max(0.0, drift / diffusion / wavenumber)));
  }
  return share > 0 ? share : 1;
}

}  // namespace jetspan::detail
