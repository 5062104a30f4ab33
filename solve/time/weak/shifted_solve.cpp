#include "solve/time/weak/shifted_solve.h"

#include <utility>

#include "linalg/product.h"
#include "linalg/simd.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// Of two complex numbers, each with its parts the other way round.
Quad swapped(Quad pairs) { return __builtin_shufflevector(pairs, pairs, 1, 0, 3, 2); }

/// Two complex numbers, each to multiply one of a pair.
struct Factors {
  Quad real{}, imaginary{};

  Factors() = default;
  Factors(std::complex<double> a, std::complex<double> b)
      : real{a.real(), a.real(), b.real(), b.real()}, imaginary{-a.imag(), a.imag(), -b.imag(), b.imag()} {}
  Quad times(Quad pairs) const { return real * pairs + imaginary * swapped(pairs); }
};

/// Two complex inner products.
struct Products {
  Quad real{}, imaginary{};

  void add(Quad left, Quad right) {
    real += left * right;
    imaginary += left * swapped(right);
  }
  /// Over two squared norms, whose terms are summed lane by lane.
  Factors over(Quad squares) const {
    const auto ratio = [&](int lane) {
      const double below = squares[lane] + squares[lane + 1];
      return std::complex(real[lane] + real[lane + 1], imaginary[lane] - imaginary[lane + 1]) *
             (below > 0 ? 1 / below : 0);
    };
    return {ratio(0), ratio(2)};
  }
};

}  // namespace

ShiftedSolver::ShiftedSolver(const System& system, double shift, int order, const Vector& weights,
                             std::vector<std::complex<double>> zs, Side side)
    : system_(system), weights_(weights), side_(side), width_(zs.size() > 2 ? 8 : 4), factors_(order) {
  for (std::size_t k = 0; k < zs.size(); ++k) {
    factors_[0][k] = zs[k] - shift;
    if (order > 1) factors_[1][k] = zs[k] * zs[k] - shift * shift;
  }
}

template <int Quads>
Vector ShiftedSolver::beyond_identity(const Vector& x) const {
  Vector sum;
  for (int order = 1; order <= std::ssize(factors_); ++order) {
    Vector terms = system_.rate_terms(x, order, side_);
    const Numbers& own = factors_[order - 1];
    const Factors factors[]{{own[0], own[1]}, {own[2], own[3]}};
    for (std::size_t at = 0; at < terms.size();)
      for (int q = 0; q < Quads; ++q, at += 4)
        store_quad(&terms[at], factors[q].times(load_quad(&terms[at])));
    if (sum.empty())
      sum = std::move(terms);
    else
      add_multiple(1, terms.data(), std::ssize(terms), sum.data());
  }
  sum.resize(x.size());
  return system_.precondition(std::move(sum), side_);
}

// Where K is symmetric, the operator is the identity plus a multiple of a self-adjoint one. A new image then
// needs to be made orthogonal only to the last.
template <int Quads>
double ShiftedSolver::solve_in(Vector& columns, double accuracy) const {
  const auto for_entries = [&](const auto& work) {
    for (std::size_t j = 0; j < weights_.size(); ++j)
      for (int q = 0; q < Quads; ++q) work(4 * (j * Quads + q), q, weights_[j]);
  };
  Vector rest = std::exchange(columns, Vector(columns.size()));
  Vector direction(rest.size()), image(rest.size());
  Quad left{}, squares[Quads]{};
  for_entries([&](std::size_t at, int /*q*/, double weight) {
    left += weight * load_quad(&rest[at]) * load_quad(&rest[at]);
  });
  const auto error = [&] { return std::sqrt(left[0] + left[1] + left[2] + left[3]); };
  int steps = 0;
  for (; error() > accuracy && steps < policy.steps.most_iterations; ++steps) {
    const Vector more = beyond_identity<Quads>(rest);
    const auto next_image = [&](std::size_t at) { return load_quad(&rest[at]) + load_quad(&more[at]); };
    Products overlaps[Quads], reaches[Quads];
    Factors factors[Quads];
    for_entries([&](std::size_t at, int q, double weight) {
      overlaps[q].add(weight * load_quad(&image[at]), next_image(at));
    });
    for (int q = 0; q < Quads; ++q) factors[q] = overlaps[q].over(std::exchange(squares[q], Quad{}));
    for_entries([&](std::size_t at, int q, double weight) {
      const Quad own = next_image(at) - factors[q].times(load_quad(&image[at]));
      store_quad(&direction[at], load_quad(&rest[at]) - factors[q].times(load_quad(&direction[at])));
      store_quad(&image[at], own);
      squares[q] += weight * own * own;
      reaches[q].add(weight * own, load_quad(&rest[at]));
    });
    for (int q = 0; q < Quads; ++q) factors[q] = reaches[q].over(squares[q]);
    left = Quad{};
    for_entries([&](std::size_t at, int q, double weight) {
      const Quad own = load_quad(&rest[at]) - factors[q].times(load_quad(&image[at]));
      store_quad(&columns[at], load_quad(&columns[at]) + factors[q].times(load_quad(&direction[at])));
      store_quad(&rest[at], own);
      left += weight * own * own;
    });
  }
  // The operator is the identity on what has no rate, so that is now exact.
  for_entries([&](std::size_t at, int /*q*/, double weight) {
    if (weight == 0 || steps == 0) store_quad(&columns[at], load_quad(&columns[at]) + load_quad(&rest[at]));
  });
  return error();
}

double ShiftedSolver::solve(Vector& columns, double accuracy) const {
  const PhaseTimer timer(system_.budget().monitor, "stages");
  return width_ == 4 ? solve_in<1>(columns, accuracy) : solve_in<2>(columns, accuracy);
}

}  // namespace jetspan::detail::weak
