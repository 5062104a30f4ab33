#include "solve/adapt/estimate.h"

#include <algorithm>
#include <cmath>

#include "solve/forms/policy.h"

namespace jetspan::detail {

void ErrorEstimate::Part::add(const Part& other) {
  squares.resize(other.squares.size());
  for (std::size_t k = 0; k < squares.size(); ++k) squares[k] += other.squares[k];
  volume += other.volume;
}

ErrorEstimate::ErrorEstimate(const Model& model, double tolerance)
    : complex_(model.complex),
      is_waived_(model.is_waived),
      tolerance_(tolerance),
      moments_(model.unknown_count()),
      error_squares_(moments_.size()),
      scale_squares_(moments_.size()) {}

ErrorEstimate::Part ErrorEstimate::add(ConstMatrixView answer, ConstMatrixView reference,
                                       std::span<const double> weights, std::span<const double> scales,
                                       double safety) {
  Part part{std::vector<double>(moments_.size())};
  for (Index k = 0; k < answer.rows; ++k) {
    const Moments moments = moments_of({reference.row(k), reference.row(k) + reference.cols}, weights);
    for (Index i = 0; i < answer.cols; ++i)
      part.squares[k] += weights[i] * std::pow(safety * (answer(k, i) - reference(k, i)), 2);
    part.volume = moments.weight;
    add(k, moments, part.squares[k], scales.empty() ? 0 : scales[k]);
  }
  return part;
}

void ErrorEstimate::add(Index unknown, const Moments& moments, double error_squares, double scale) {
  error_squares_[unknown] += error_squares;
  moments_[unknown].add(moments);
  scale_squares_[unknown] += moments.weight * scale * scale;
}

double ErrorEstimate::squared_size(Index unknown) const {
  const Moments& moments = moments_[unknown];
  return std::max(scale_squares_[unknown], moments.weight * moments.mean * moments.mean);
}

// A scale near the unknown's own mean may be no more than that, and the others' means pass on no error.
double ErrorEstimate::inherited_size(Index unknown) const {
  const Moments& own = moments_[unknown];
  if (scale_squares_[unknown] <= 4 * own.weight * own.mean * own.mean) return 0;
  double varying = 0;
  for (Index k = 0; k < std::ssize(moments_); ++k)
    if (const Moments& other = moments_[k]; k != unknown && other.squares > 0)
      varying = std::max(varying, other.squares / (other.squares + other.weight * other.mean * other.mean));
  return std::sqrt(varying * scale_squares_[unknown]);
}

double ErrorEstimate::norm(Index unknown) const {
  const double variation =
      std::sqrt(moments_[unknown].squares + (complex_ ? moments_[unknown ^ 1].squares : 0));
  const double size = std::sqrt(squared_size(unknown));
  const double allowed =
      std::max(std::min(tolerance_, policy.estimate.loosest_for_constant) * size,
               std::min(tolerance_, policy.estimate.loosest_inherited) * inherited_size(unknown));
  const bool constant = variation <= policy.estimate.rounding * size ||
                        (variation < policy.estimate.noise * std::sqrt(error_squares_[unknown]) &&
                         variation < policy.estimate.negligible * allowed);
  return constant ? size : variation;
}

std::vector<double> ErrorEstimate::errors() const {
  std::vector<double> errors;
  for (Index k = 0; k < std::ssize(moments_); ++k) {
    const bool exact =
        (error_squares_[k] == 0 && moments_[k].weight > 0) || (k < std::ssize(is_waived_) && is_waived_[k]);
    const double error = exact ? 0 : std::sqrt(error_squares_[k]) / norm(k);
    errors.push_back(std::isnan(error) ? INFINITY : error);
  }
  return errors;
}

double ErrorEstimate::largest() const { return std::ranges::max(errors()); }

double ErrorEstimate::joint_error() const {
  double errors = 0, squares = 0;
  for (std::size_t k = 0; k < moments_.size(); ++k) {
    errors += error_squares_[k];
    squares += moments_[k].squares + moments_[k].weight * moments_[k].mean * moments_[k].mean;
  }
  const double error = std::sqrt(errors / squares);
  return std::isnan(error) ? INFINITY : error;
}

double ErrorEstimate::density(const Part& part) const {
  double largest = 0;
  for (Index k = 0; k < std::ssize(part.squares); ++k) {
    const double error = std::sqrt(part.squares[k] / part.volume * moments_[k].weight) / norm(k);
    largest = std::max(largest, std::min(1e300, error));  // A solution file holds only finite numbers.
  }
  return largest;
}

bool ErrorEstimate::outgrown() const {
  for (Index k = 0; k < std::ssize(moments_); ++k)
    if (error_squares_[k] > std::max(norm(k) * norm(k), policy.estimate.outgrown * squared_size(k)))
      return true;
  return false;
}

}  // namespace jetspan::detail
