#include "solve/discrete/least_squares/shift_invert.h"

#include <algorithm>

#include "core/random.h"

namespace jetspan::detail::least_squares {

using Vector = ShiftInvert::Vector;

ShiftInvert::ShiftInvert(const Discretisation& space, const EigenRequest& request,
                         const std::vector<double>& typical)
    : space_(space),
      request_(request),
      shift_(request.value_in(space.subproblem.parameters)),
      linearisation_(space, space.residuals(space.zero()), typical) {}

Iterate ShiftInvert::iterate_of(const Vector& vector, std::complex<double> eigenvalue) const {
  std::vector<Matrix> amplitudes;
  for (auto from = vector.amplitudes.begin(); const Discretisation::Element& element : space_.elements) {
    const std::span<double> to =
        amplitudes.emplace_back(space_.subproblem.operators->model.unknown_count(), element.waves->size())
            .values();
    std::copy_n(from, to.size(), to.begin());
    from += std::ssize(to);
  }
  std::vector<double> parameters = space_.subproblem.parameters;
  request_.set(parameters, eigenvalue);
  return space_.from_amplitudes(std::move(amplitudes), std::move(parameters));
}

Vector ShiftInvert::times_i(const Vector& vector) const {
  Vector turned = vector;
  auto part = turned.amplitudes.begin();
  for (const Discretisation::Element& element : space_.elements)
    for (int k = 0; k < space_.subproblem.operators->model.unknown_count(); k += 2) {
      const Index size = element.waves->size();
      std::swap_ranges(part, part + size, part + size);
      std::transform(part, part + size, part, std::negate<>());
      part += 2 * size;
    }
  turned.values = values_of(iterate_of(turned, shift_));
  return turned;
}

std::vector<double> ShiftInvert::values_of(const Iterate& iterate) const {
  std::vector<double> values;
  for (Index id = 0; id < std::ssize(space_.elements); ++id) {
    const ConstMatrixView u = space_.values(iterate, id);
    for (Index k = 0; k < u.rows; ++k)
      for (Index i = 0; i < u.cols; ++i)
        values.push_back(u(k, i) * std::sqrt(space_.elements[id].blocks[0].points.weights[i]));
  }
  return values;
}

Vector ShiftInvert::apply(const Iterate& iterate) const {
  space_.context.budget.check_time();
  std::vector<Matrix> amplitudes =
      linearisation_.solve(linearisation_.rhs_of_parameter(space_.residuals(iterate), request_.parameter))
          .amplitudes;
  Vector result;
  for (const Matrix& part : amplitudes)
    result.amplitudes.insert(result.amplitudes.end(), part.values().begin(), part.values().end());
  result.values = values_of(space_.from_amplitudes(std::move(amplitudes), {}));
  return result;
}

Vector ShiftInvert::random_vector(int seed) const {
  Random random(space_.context.budget.options.seed, static_cast<std::uint64_t>(seed));
  Iterate noise = space_.zero();
  for (std::vector<Matrix>& blocks : noise.jets)
    for (Matrix& jets : blocks)
      for (double& entry : jets.values()) entry = random.uniform(-1, 1);
  return apply(noise);
}

std::vector<ShiftInvert::Pair> ShiftInvert::nearest(Index count, Index spare,
                                                    const std::vector<Field>& starts, double accuracy) const {
  std::vector<Vector> block;
  block.reserve(count);
  // The spare places always start afresh, so that a mode which the starts lack can enter.
  for (Index j = 0; j < count; ++j)
    block.push_back(j < std::min(count - spare, std::ssize(starts))
                        ? apply(space_.sample(guess_from(starts[j])))
                        : random_vector(static_cast<int>(j)));

  const auto image = [&](const Vector& vector) { return apply(iterate_of(vector, shift_)); };
  const auto revalue = [&](Vector& vector) { vector.values = values_of(iterate_of(vector, shift_)); };
  ShiftInverted inverse{shift_, image, revalue};
  if (request_.is_complex) inverse.times_i = [&](const Vector& vector) { return times_i(vector); };
  return nearest_pairs(inverse, std::move(block), spare, accuracy);
}

}  // namespace jetspan::detail::least_squares
