#pragma once

#include "solve/basis/piecewise.h"
#include "solve/basis/time_functions.h"

namespace jetspan::detail {

/// The basis of a weak patch through time: each function of time in turn, times each of the patch's functions
/// of the other coordinates. Over one step, they are the Legendre polynomials of the mapped time.
class SteppedPolynomials final : public Basis {
 public:
  SteppedPolynomials(std::shared_ptr<const PiecewisePolynomials> space, int time_axis, int degree)
      : space_(std::move(space)), axis_(time_axis), degree_(degree) {}

  /// Over the whole span.
  SteppedPolynomials(std::shared_ptr<const PiecewisePolynomials> space, int time_axis,
                     std::shared_ptr<const TimeFunctions> history)
      : space_(std::move(space)),
        history_(std::move(history)),
        axis_(time_axis),
        degree_(static_cast<int>(history_->count()) - 1) {}

  /// Null for one step.
  const TimeFunctions* history() const { return history_.get(); }
  const std::shared_ptr<const PiecewisePolynomials>& space() const { return space_; }
  int degree() const { return degree_; }

  int size() const override { return (degree_ + 1) * space_->size(); }
  Matrix evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                  std::span<const Slot> slots) const override;
  bool covers(std::span<const double> point) const override;
  int piece_count() const override { return space_->piece_count(); }
  int piece_at(std::span<const double> point) const override;
  Matrix evaluate_piece(int piece, const InputMap& map, ConstMatrixView weights, const Points& points,
                        std::span<const Slot> slots) const override;

 private:
  std::vector<double> place_of(std::span<const double> point) const;

  std::shared_ptr<const PiecewisePolynomials> space_;
  std::shared_ptr<const TimeFunctions> history_;
  int axis_, degree_;  ///< The latter is the count of functions of time, less 1.
};

}  // namespace jetspan::detail
