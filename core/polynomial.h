#pragma once

// Polynomials in up to three variables.

#include <array>
#include <optional>

#include "core/graph.h"
#include "core/sparse_sum.h"

namespace jetspan::detail {

using Powers = std::array<int, 3>;
using Polynomial = SparseSum<Powers>;

inline Polynomial constant_polynomial(double value) { return Polynomial{{{{}, value}}}.tidy(); }
/// The sum of the squares of the first variables.
Polynomial squared_norm(int dimension);

inline int degree(const Powers& powers) { return powers[0] + powers[1] + powers[2]; }
/// -1 for zero.
int degree(const Polynomial& polynomial);
double value_of(const Polynomial& polynomial, const std::array<double, 3>& point);

Polynomial operator*(const Polynomial& a, const Polynomial& b);
Polynomial derivative(const Polynomial& polynomial, const Powers& orders);
/// With each variable of `symbol` read as the derivative along its axis.
Polynomial apply_symbol(const Polynomial& symbol, const Polynomial& polynomial);
/// A polynomial whose Laplacian is the given one.
Polynomial inverse_laplacian(const Polynomial& polynomial, int dimension);

/// A formula of the coordinates x, in the variables (x - origin) / unit. Nothing unless it is written as a
/// polynomial of at most that degree.
std::optional<Polynomial> polynomial_of(const Graph& graph, NodeId root, const std::array<double, 3>& origin,
                                        double unit, int most_degree);

}  // namespace jetspan::detail
