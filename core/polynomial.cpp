#include "core/polynomial.h"

#include <unordered_map>

namespace jetspan::detail {

Polynomial squared_norm(int dimension) {
  Polynomial sum;
  for (int axis = 0; axis < dimension; ++axis) sum.terms.emplace_back(Polynomial::Term{{}, 1}).key[axis] = 2;
  return sum.tidy();
}

int degree(const Polynomial& polynomial) {
  int most = -1;
  for (const auto& term : polynomial.terms) most = std::max(most, degree(term.key));
  return most;
}

double value_of(const Polynomial& polynomial, const std::array<double, 3>& point) {
  double sum = 0;
  for (const auto& term : polynomial.terms) {
    double product = term.value;
    for (int axis = 0; axis < 3; ++axis)
      for (int k = 0; k < term.key[axis]; ++k) product *= point[axis];
    sum += product;
  }
  return sum;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [i, x, x_size] : a.terms)
    for (const auto& [j, y, y_size] : b.terms)
      product.terms.push_back({{i[0] + j[0], i[1] + j[1], i[2] + j[2]},
                               x * y,
                               std::max(x_size * std::abs(y), std::abs(x) * y_size)});
  return product.tidy();
}

Polynomial derivative(const Polynomial& polynomial, const Powers& orders) {
  Polynomial result;
  for (auto [powers, value, size] : polynomial.terms) {
    double factor = 1;
    for (int axis = 0; axis < 3; ++axis)
      for (int k = 0; k < orders[axis]; ++k) factor *= powers[axis]--;
    if (factor != 0) result.terms.push_back({powers, factor * value, factor * size});
  }
  return result;
}

Polynomial apply_symbol(const Polynomial& symbol, const Polynomial& polynomial) {
  Polynomial sum;
  for (const auto& term : symbol.terms) sum.add(derivative(polynomial, term.key), term.value);
  return sum.tidy();
}

// For a homogeneous f of degree n it is the sum over k of
//   (-1)^k r^(2k + 2) laplace^k(f) / product over i <= k of (2i + 2)(2n - 2i + d).
Polynomial inverse_laplacian(const Polynomial& polynomial, int dimension) {
  const Polynomial square = squared_norm(dimension);
  Polynomial sum;
  for (const auto& term : polynomial.terms) {
    Polynomial left{{term}}, power = square;
    double factor = -1;
    for (int k = 0; !left.empty(); ++k) {
      factor /= -(2 * k + 2) * (2 * degree(term.key) - 2 * k + dimension);
      sum.add(power * left, factor);
      left = apply_symbol(square, left);
      power = power * square;
    }
  }
  return sum.tidy();
}

std::optional<Polynomial> polynomial_of(const Graph& graph, NodeId root, const std::array<double, 3>& origin,
                                        double unit, int most_degree) {
  std::unordered_map<NodeId, Polynomial> images{{no_node, {}}};
  for (const NodeId id : graph.reachable({&root, 1})) {
    const Node& node = graph[id];
    const Polynomial &a = images[node.operands[0]], &b = images[node.operands[1]];
    const double number = degree(b) == 0 ? b.terms[0].value : NAN;
    Polynomial image;
    if (node.op == Op::constant && std::isfinite(node.value)) {
      image = constant_polynomial(node.value);
    } else if (node.op == Op::coordinate && node.index < 3) {
      image.terms = {{{}, origin[node.index]}, {{}, unit}};
      image.terms[1].key[node.index] = 1;
    } else if (node.op == Op::negate) {
      image.add(a, -1);
    } else if (node.op == Op::add || node.op == Op::subtract) {
      image = a;
      image.add(b, node.op == Op::add ? 1 : -1);
    } else if (node.op == Op::multiply && degree(a) + degree(b) <= most_degree) {
      image = a * b;
    } else if (node.op == Op::divide && !std::isnan(number)) {
      image.add(a, 1 / number);
    } else if (node.op == Op::power && number >= 0 && number == std::floor(number) &&
               number * std::max(1, degree(a)) <= most_degree) {
      image = constant_polynomial(1);
      for (int k = 0; k < number; ++k) image = image * a;
    } else {
      return std::nullopt;
    }
    images[id] = image.tidy();
  }
  return images[root];
}

}  // namespace jetspan::detail
