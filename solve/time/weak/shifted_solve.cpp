#include "solve/time/weak/shifted_solve.h"

#include <deque>

#include "linalg/product.h"
#include "linalg/simd.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// Of two complex numbers, each with its parts the other way round.
Quad swapped(Quad pairs) { return __builtin_shufflevector(pairs, pairs, 1, 0, 3, 2); }

}  // namespace

ShiftedSolver::ShiftedSolver(const System& system, double shift, int order, const Vector& weights,
                             std::vector<std::complex<double>> zs, Side side)
    : system_(system), weights_(weights), side_(side), width_(zs.size() > 2 ? 8 : 4), factors_(order) {
  for (std::size_t k = 0; k < zs.size(); ++k) {
    factors_[0][k] = zs[k] - shift;
    if (order > 1) factors_[1][k] = zs[k] * zs[k] - shift * shift;
  }
}

void ShiftedSolver::add(const Numbers& factors, const Vector& from, Vector& to) const {
  Quad real[2], imaginary[2];
  for (const std::size_t q : {0, 1}) {
    const std::complex<double> a = factors[2 * q], b = factors[2 * q + 1];
    real[q] = Quad{a.real(), a.real(), b.real(), b.real()};
    imaginary[q] = Quad{-a.imag(), a.imag(), -b.imag(), b.imag()};
  }
  for (std::size_t j = 0, mask = width_ / 4 - 1; j < from.size(); j += 4) {
    const Quad x = load_quad(&from[j]);
    store_quad(&to[j], load_quad(&to[j]) + real[j / 4 & mask] * x + imaginary[j / 4 & mask] * swapped(x));
  }
}

ShiftedSolver::Numbers ShiftedSolver::products(const Vector& a, const Vector& b) const {
  Quad real[2]{}, imaginary[2]{};
  for (std::size_t j = 0; j < weights_.size(); ++j) {
    if (weights_[j] == 0) continue;
    for (std::size_t q = 0, at = j * width_; q < 2 && 4 * q < static_cast<std::size_t>(width_);
         ++q, at += 4) {
      const Quad left = weights_[j] * load_quad(&a[at]), right = load_quad(&b[at]);
      real[q] += left * right;
      imaginary[q] += left * swapped(right);
    }
  }
  Numbers result;
  for (std::size_t k = 0; k < result.size(); ++k) {
    const std::size_t q = k / 2, lane = k % 2 * 2;
    result[k] = {real[q][lane] + real[q][lane + 1], imaginary[q][lane] - imaginary[q][lane + 1]};
  }
  return result;
}

Vector ShiftedSolver::apply(const Vector& x) const {
  Vector result(x.size());
  for (int order = 1; order <= std::ssize(factors_); ++order)
    if (const Vector terms = system_.rate_terms(x, order, side_); !terms.empty())
      add(factors_[order - 1], terms, result);
  result = system_.precondition(std::move(result), side_);
  add_multiple(1, x.data(), std::ssize(x), result.data());
  return result;
}

// Where K is symmetric, the operator is the identity plus a multiple of a self-adjoint one. A new image then
// needs to be made orthogonal only to the last.
double ShiftedSolver::solve(Vector& columns, double accuracy) const {
  const PhaseTimer timer(system_.budget().monitor, "stages");
  struct Direction {
    Vector vector, image;
    Numbers squares;
  };
  Vector rest = std::move(columns);
  columns = Vector(rest.size());
  const auto error = [&] {
    double squares = 0;
    for (const std::complex<double> square : products(rest, rest)) squares += square.real();
    return std::sqrt(squares);
  };
  const auto ratios = [](Numbers above, const Numbers& below, double sign) {
    for (std::size_t k = 0; k < above.size(); ++k)
      above[k] *= below[k].real() > 0 ? sign / below[k].real() : 0;
    return above;
  };
  std::deque<Direction> last;
  int steps = 0;
  for (; error() > accuracy && steps < policy.steps.most_iterations; ++steps) {
    Direction next{rest, apply(rest)};
    for (const Direction& other : last) {
      const Numbers overlaps = ratios(products(other.image, next.image), other.squares, -1);
      add(overlaps, other.image, next.image);
      add(overlaps, other.vector, next.vector);
    }
    next.squares = products(next.image, next.image);
    const Numbers reach = products(next.image, rest);
    add(ratios(reach, next.squares, 1), next.vector, columns);
    add(ratios(reach, next.squares, -1), next.image, rest);
    if (std::ssize(last) == policy.steps.kept_directions) last.pop_front();
    last.push_back(std::move(next));
  }
  // The operator is the identity on what has no rate, so that is now exact.
  for (std::size_t j = 0; j < weights_.size(); ++j)
    if (weights_[j] == 0 || steps == 0) add_multiple(1, &rest[j * width_], width_, &columns[j * width_]);
  return error();
}

}  // namespace jetspan::detail::weak
