#include "solve/response/reading_jacobian.h"

#include "linalg/dense_factors.h"
#include "linalg/norm.h"
#include "linalg/row_space.h"
#include "solve/solution/response.h"

namespace jetspan::detail {
namespace {

/// So many random changes, with the step, test the combinations. Before the first fit, they are expected to
/// take so many solves.
constexpr Index first_draws = 7, first_solves = 48;
/// The squares by which a random change may move the other combinations, in units of the noise. That is the
/// sum over all directions of the share by which the variance is overstated.
constexpr double missed_information = 0.3;
/// The combinations that are kept for the next fit miss so much of this one's.
constexpr double dropped_information = 0.03;
/// A step may move the others by this share of its own length, or of one standard error.
constexpr double missed_step = 0.3;

/// A reading that changes by less than this share of the solution does so by rounding.
constexpr double blind_share = 1e-12;

Matrix as_row(std::span<const double> values) {
  return copy_of({values.data(), 1, std::ssize(values), std::ssize(values)});
}

Matrix checked(Matrix answer) {
  if (answer.rows() == 0 || !std::isfinite(squared_norm(answer.values()))) throw NoResponse();
  return answer;
}

}  // namespace

ReadingJacobian::ReadingJacobian(const Model& model, std::vector<Observations> probes, Index count,
                                 Matrix informative)
    : places_(model.observations),
      tables_(places_.size()),
      count_(count),
      draws_(first_draws),
      informative_(std::move(informative)),
      expected_(std::max(first_solves, 2 * informative_.rows())) {
  for (const Observations& table : places_)
    for (Index i = 0; i < table.points.size(); ++i)
      weights_.push_back(table.sigmas.empty() ? 1 : 1 / table.sigmas[i]);
  for (Observations& probe : probes) places_.push_back(std::move(probe));
}

Matrix ReadingJacobian::tangents(const Result& result, const Matrix& changes) const {
  Matrix values(changes.rows(), point_count(places_));
  if (result.response) values = result.response->tangents(places_, changes);
  for (Index j = 0; j < std::ssize(result.tangents); ++j)
    for (Index i = 0; i < changes.rows(); ++i)
      for (Index first = 0;
           const Observations& place : std::span(places_).first(changes(i, j) == 0 ? 0 : places_.size())) {
        const Slot slot{place.unknown, place.derivative};
        add_multiple(changes(i, j), result.tangents[j].evaluate(place.points, {&slot, 1}).row(0),
                     place.points.size(), values.row(i) + first);
        first += place.points.size();
      }
  for (Index i = 0; i < values.rows(); ++i)
    for (Index k = 0; k < std::ssize(weights_); ++k) values(i, k) *= weights_[k];
  return checked(std::move(values));
}

Matrix ReadingJacobian::gradients(Matrix combinations) const {
  if (combinations.rows() == 0) return {0, count_};
  for (Index i = 0; i < combinations.rows(); ++i)
    for (Index k = 0; k < combinations.cols(); ++k) combinations(i, k) *= weights_[k];
  return checked(result_->response->gradients(std::span(places_).first(tables_), combinations, count_));
}

Matrix ReadingJacobian::columns(const Result& result, std::span<const int> parameters) const {
  Matrix changes(std::ssize(parameters), count_);
  for (Index i = 0; i < changes.rows(); ++i) changes(i, parameters[i]) = 1;
  const Matrix all = tangents(result, changes);
  const Index readings = std::ssize(weights_);
  Matrix found(all.rows(), readings);
  for (Index i = 0; i < all.rows(); ++i) {
    const double elsewhere = norm({all.row(i) + readings, all.row(i + 1)});
    for (Index k = 0; k < readings; ++k)
      if (std::abs(all(i, k)) > blind_share * elsewhere * weights_[k]) found(i, k) = all(i, k);
  }
  return found;
}

void ReadingJacobian::take_all_columns() {
  const Matrix all = tangents(*result_, identity(count_));
  const Index readings = std::ssize(weights_);
  rows_ = transposed(all.view().block(0, 0, count_, readings));
  at_probes_ = copy_of(all.view().block(0, readings, count_, all.cols() - readings));
  is_complete_ = true;
}

void ReadingJacobian::take_all_rows() {
  rows_ = gradients(identity(std::ssize(weights_)));
  is_complete_ = true;
}

void ReadingJacobian::linearise(const Result& result, std::span<const double> misfits) {
  result_ = &result;
  at_probes_ = {};
  draws_ = first_draws;
  const Index readings = std::ssize(weights_);
  if (!result.response || count_ <= std::min(readings, expected_)) return take_all_columns();
  if (readings <= expected_) return take_all_rows();
  combinations_ = further_directions({}, as_row(misfits), 0);
  combinations_ = stacked(combinations_, further_directions(combinations_, informative_, 0));
  rows_ = gradients(combinations_);
  is_complete_ = false;
}

Matrix ReadingJacobian::rows(std::span<const double> misfits) const {
  Matrix result(rows_.rows(), count_ + 1);
  for (Index i = 0; i < rows_.rows(); ++i) {
    std::copy_n(rows_.row(i), count_, result.row(i));
    result(i, count_) =
        is_complete_ ? misfits[i] : dot(combinations_.row(i), misfits.data(), std::ssize(misfits));
  }
  return result;
}

void ReadingJacobian::keep_informative(const Matrix& spread, double noise) {
  if (!result_->response) return;
  Matrix effects(spread.rows(), rows_.rows());
  multiply_nt(spread, rows_, effects);
  informative_ = further_directions({}, std::move(effects), dropped_information * noise * noise);
  if (!is_complete_) informative_ = product(informative_, combinations_);
  expected_ = informative_.rows() + 2 * (first_draws + 1);
}

bool ReadingJacobian::enlarge(const Matrix& spread, std::span<const double> step, double distance,
                              double noise) {
  const Index readings = std::ssize(weights_);
  Matrix draws(is_complete_ ? 0 : draws_, spread.rows());
  for (double& entry : draws.values()) entry = random_.uniform(-1, 1) < 0 ? -1 : 1;
  if (at_probes_.rows() > 0) {
    const Matrix effect = product(as_row(step), at_probes_);
    effect_.assign(effect.values().begin(), effect.values().end());
  } else {
    const Matrix values = tangents(*result_, stacked(as_row(step), product(draws, spread)));
    effect_.assign(values.row(0) + readings, values.row(1));
    // Each is scaled so that squares of 1 are allowed, for the step and for the draws together.
    Matrix missed(values.rows(), readings);
    for (Index i = 0; i < missed.rows(); ++i)
      add_multiple(1 / noise /
                       (i == 0 ? missed_step * std::max(distance, 1.0)
                               : std::sqrt(missed_information * static_cast<double>(draws_))),
                   values.row(i), readings, missed.row(i));
    if (!is_complete_) remove_parts(combinations_, missed);
    if (const double squares = squared_norm(missed.values()); !is_complete_ && squares > 1) {
      const Matrix more = further_directions(combinations_, std::move(missed), 0.01);
      if (squares > 10) draws_ = 2 * draws_ + 1;
      const Index solves = combinations_.rows() + more.rows() + draws_;
      if (count_ <= std::min(readings, solves)) {
        take_all_columns();
      } else if (readings <= solves) {
        take_all_rows();
      } else {
        rows_ = stacked(rows_, gradients(more));
        combinations_ = stacked(combinations_, more);
      }
      return is_complete_ || more.rows() > 0;
    }
  }
  keep_informative(spread, noise);
  return false;
}

}  // namespace jetspan::detail
