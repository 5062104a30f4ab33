#pragma once

#include "solve/basis/piecewise.h"

namespace jetspan::detail {

/// The basis of a weak patch over one step: each Legendre polynomial of the mapped time in turn, times each
/// of the patch's functions of the other coordinates.
class SteppedPolynomials final : public Basis {
 public:
  SteppedPolynomials(std::shared_ptr<const PiecewisePolynomials> space, int time_axis, int degree)
      : space_(std::move(space)), axis_(time_axis), degree_(degree) {}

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
  int axis_, degree_;
};

}  // namespace jetspan::detail
