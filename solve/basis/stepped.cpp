#include "solve/basis/stepped.h"

namespace jetspan::detail {

std::vector<double> SteppedPolynomials::place_of(std::span<const double> point) const {
  std::vector<double> place(point.begin(), point.end());
  place.erase(place.begin() + axis_);
  return place;
}

bool SteppedPolynomials::covers(std::span<const double> point) const {
  return space_->covers(place_of(point));
}
int SteppedPolynomials::piece_at(std::span<const double> point) const {
  return space_->piece_at(place_of(point));
}

Matrix SteppedPolynomials::evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                                    std::span<const Slot> slots) const {
  return evaluate_piece(-1, map, weights, points, slots);
}

// Each unknown's coefficient of each polynomial in time is a function of space. A negative piece is each
// point's own.
Matrix SteppedPolynomials::evaluate_piece(int piece, const InputMap& map, ConstMatrixView weights,
                                          const Points& points, std::span<const Slot> slots) const {
  const int count = degree_ + 1;
  Points places{points.dimension - 1}, times{1};
  for (Index i = 0; i < points.size(); ++i)
    for (int axis = 0; axis < points.dimension; ++axis)
      (axis == axis_ ? times : places).coordinates.push_back(points[i][axis]);
  Matrix rows(weights.rows * count, space_->size());
  for (Index k = 0; k < weights.rows; ++k) std::copy_n(weights.row(k), weights.cols, rows.row(k * count));
  std::vector<Slot> terms;
  for (const Slot slot : slots) {
    MultiIndex derivative;
    for (int axis = 0; axis < places.dimension; ++axis)
      derivative = derivative.plus(axis, slot.derivative[axis < axis_ ? axis : axis + 1]);
    for (int j = 0; j < count; ++j) terms.push_back({slot.unknown * count + j, derivative});
  }
  const Matrix in_space = piece < 0 ? space_->evaluate(map, rows, places, terms)
                                    : space_->evaluate_piece(piece, map, rows, places, terms);

  const auto of_time = [&](int order) {
    if (history_) return history_->at(times.coordinates, order);
    return Polynomials({.degree = degree_, .origin = {map.center[axis_]}, .frame = {map.scale[axis_]}})
        .at(times, MultiIndex().plus(0, order));
  };
  Matrix result(std::ssize(slots), points.size()), in_time;
  for (Index s = 0; s < result.rows(); ++s) {
    if (s == 0 || slots[s].derivative[axis_] != slots[s - 1].derivative[axis_])
      in_time = of_time(slots[s].derivative[axis_]);
    for (int j = 0; j < count; ++j)
      for (Index i = 0; i < points.size(); ++i) result(s, i) += in_time(j, i) * in_space(s * count + j, i);
  }
  return result;
}

}  // namespace jetspan::detail
