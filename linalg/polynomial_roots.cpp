#include "linalg/polynomial_roots.h"

#include <algorithm>

#define EIGEN_DONT_PARALLELIZE
#include <unsupported/Eigen/Polynomials>

namespace jetspan::detail {

using Complex = std::complex<double>;

std::vector<Complex> nonzero_roots(std::vector<Complex> coefficients) {
  std::vector<Complex>& c = coefficients;
  while (!c.empty() && c.back() == 0.0) c.pop_back();
  c.erase(c.begin(), std::ranges::find_if(c, [](Complex a) { return a != 0.0; }));
  if (c.size() < 2 || !std::ranges::all_of(c, [](Complex a) { return std::isfinite(std::norm(a)); }))
    return {};
  if (c.size() == 2) return {-c[0] / c[1]};
  if (c.size() == 3) {
    const Complex root = std::sqrt(c[1] * c[1] - 4.0 * c[0] * c[2]);
    const Complex larger = -0.5 * (c[1] + (std::real(std::conj(c[1]) * root) < 0 ? -root : root));
    return {larger / c[2], c[0] / larger};
  }
  const Eigen::PolynomialSolver<Complex, Eigen::Dynamic> solver(
      Eigen::VectorXcd(Eigen::Map<const Eigen::VectorXcd>(c.data(), std::ssize(c))));
  return {solver.roots().begin(), solver.roots().end()};
}

}  // namespace jetspan::detail
