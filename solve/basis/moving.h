#pragma once

#include "nn/basis.h"
#include "solve/mesh/weak/motion.h"

namespace jetspan::detail {

/// The basis of a whole line through one step, with cells between paths. Cell by cell, it has each Legendre
/// polynomial of the mapped time in turn, times each one of the share of the way across the cell.
class MovingPolynomials final : public Basis {
 public:
  /// There is a degree for each cell.
  MovingPolynomials(weak::Motion motion, std::vector<int> degrees, int time_axis, int time_degree);
  /// Throws InputError unless `numbers` could have given them.
  static MovingPolynomials from_numbers(std::span<const double> numbers, int time_axis);
  std::vector<double> numbers() const;

  /// The ends of the cells at a time.
  std::vector<double> faces_at(double time) const;

  int size() const override { return starts_.back(); }
  Matrix evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                  std::span<const Slot> slots) const override;
  /// Each front runs through one of them from corner to corner, so that no rule misses it.
  std::vector<Box> smooth_cells(const Box& region) const override;
  std::optional<int> cell_degree() const override;

 private:
  int cell_at(std::span<const double> point) const;
  Matrix evaluate_on(int cell, const InputMap& map, ConstMatrixView weights, const Points& points,
                     std::span<const Slot> slots) const;

  weak::Motion motion_;
  std::vector<int> degrees_;
  std::vector<int> starts_{0};  ///< Of each cell's functions, and their end.
  int axis_, time_degree_;
};

}  // namespace jetspan::detail
