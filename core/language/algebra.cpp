#include "core/language/algebra.h"

#include <cmath>

#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

[[noreturn]] void refuse_complex() {
  throw InputError("this needs real values; take re(...), im(...) or abs(...) of a complex one");
}

/// What an expression is divided by, if that is a formula of one coordinate. The cosine divides a tangent.
NodeId planar_divisor(Graph& graph, NodeId id) {
  const Node node = graph[id];
  const auto [a, b, c] = node.operands;
  if (node.op == Op::negate || ((node.op == Op::multiply || node.op == Op::divide) && graph.is_constant(b)))
    return planar_divisor(graph, a);
  if (node.op == Op::multiply && graph.is_constant(a)) return planar_divisor(graph, b);
  const NodeId divisor = node.op == Op::tan ? graph.make(Op::cos, a) : node.op == Op::divide ? b : no_node;
  return divisor != no_node && graph.uses(id).is_formula() && axis_count(graph.uses(id).axes) == 1 ? divisor
                                                                                                   : no_node;
}

/// The arctangent jumps where its argument has a pole. Since it is odd, it can show that as a test.
NodeId arctangent(Graph& graph, NodeId argument) {
  const NodeId divisor = planar_divisor(graph, argument);
  if (divisor == no_node) return graph.make(Op::atan, argument);
  const NodeId side = graph.make(Op::select, graph.make(Op::less, divisor, graph.constant(0)),
                                 graph.constant(-1), graph.constant(1));
  return graph.make(Op::multiply, side, graph.make(Op::atan, graph.make(Op::multiply, side, argument)));
}

}  // namespace

bool Algebra::is_complex_constant_case(Op op, Value z) const {
  if (!complex_ || !graph_.is_constant(z.re)) return false;
  return (op == Op::sqrt || op == Op::log) && graph_[z.re].value < 0;
}

Value Algebra::unary(Op op, Value z) {
  if (op == Op::negate) return {graph_.make(op, z.re), graph_.make(op, z.im)};
  if (op == Op::atan && is_real(z)) return real(arctangent(graph_, z.re));
  if (is_real(z) && !is_complex_constant_case(op, z)) return real(graph_.make(op, z.re));
  return complex_function(op, z);
}

Value Algebra::binary(Op op, Value a, Value b) {
  switch (op) {
    case Op::add:
    case Op::subtract: return {graph_.make(op, a.re, b.re), graph_.make(op, a.im, b.im)};
    case Op::multiply: return multiply(a, b);
    case Op::divide: return divide(a, b);
    case Op::power: return power(a, b);
    default:
      if (!is_real(a) || !is_real(b)) refuse_complex();
      return real(graph_.make(op, a.re, b.re));
  }
}

Value Algebra::root_of_square(NodeId square) {
  const NodeId root = graph_.make(Op::sqrt, square);
  squares_[root] = square;
  return real(root);
}

NodeId Algebra::squared_modulus(Value z) {
  const NodeId re = graph_.make(Op::multiply, z.re, z.re);
  return graph_.make(Op::add, re, graph_.make(Op::multiply, z.im, z.im));
}

Value Algebra::multiply(Value a, Value b) {
  const auto times = [this](NodeId x, NodeId y) { return graph_.make(Op::multiply, x, y); };
  if (is_real(a) && is_real(b))
    return real(a.re == b.re && squares_.contains(a.re) ? squares_.at(a.re) : times(a.re, b.re));
  if (a.re == b.re && graph_.make(Op::negate, a.im) == b.im) return real(squared_modulus(a));
  const NodeId rr = times(a.re, b.re), ii = times(a.im, b.im), ri = times(a.re, b.im), ir = times(a.im, b.re);
  return {graph_.make(Op::subtract, rr, ii), graph_.make(Op::add, ri, ir)};
}

Value Algebra::divide(Value a, Value b) {
  if (!is_real(b)) return divide(multiply(a, conjugate(b)), real(squared_modulus(b)));
  return {graph_.make(Op::divide, a.re, b.re), is_real(a) ? a.im : graph_.make(Op::divide, a.im, b.re)};
}

Value Algebra::power(Value base, Value exponent) {
  const bool known = is_real(exponent) && graph_.is_constant(exponent.re);
  const double n = graph_[exponent.re].value;
  const bool whole = known && n == std::floor(n);
  if (is_real(base) && is_real(exponent) && (whole || !is_complex_constant_case(Op::log, base))) {
    if (known && squares_.contains(base.re))
      return real(graph_.make(Op::power, squares_.at(base.re), graph_.constant(n / 2)));
    return real(graph_.make(Op::power, base.re, exponent.re));
  }
  if (known && n == 0.5) return square_root(base);
  if (!whole || std::abs(n) > 64) return unary(Op::exp, multiply(exponent, unary(Op::log, base)));
  Value product = number(1);
  for (int rest = static_cast<int>(std::abs(n)); rest > 0; rest /= 2) {
    if (rest % 2 == 1) product = multiply(product, base);
    if (rest > 1) base = multiply(base, base);
  }
  return n < 0 ? divide(number(1), product) : product;
}

// sqrt(z) = sqrt|z| exp(i arg(z) / 2).
Value Algebra::square_root(Value z) {
  if (is_real(z)) return {graph_.constant(0), graph_.make(Op::sqrt, graph_.make(Op::negate, z.re))};
  const NodeId size = graph_.make(Op::power, squared_modulus(z), graph_.constant(0.25));
  const NodeId half = graph_.constant(0.5);
  const NodeId angle = graph_.make(Op::multiply, half, graph_.make(Op::atan2, z.im, z.re));
  return multiply(real(size), {graph_.make(Op::cos, angle), graph_.make(Op::sin, angle)});
}

Value Algebra::complex_function(Op op, Value z) {
  const auto product = [this](Op f, NodeId x, Op g, NodeId y) {
    const NodeId first = graph_.make(f, x);
    return graph_.make(Op::multiply, first, graph_.make(g, y));
  };
  const auto quotient = [&](Op top, Op bottom) {
    const Value numerator = unary(top, z);
    return divide(numerator, unary(bottom, z));
  };
  const NodeId x = z.re, y = z.im;
  switch (op) {
    case Op::exp: return {product(Op::exp, x, Op::cos, y), product(Op::exp, x, Op::sin, y)};
    case Op::sin: return {product(Op::sin, x, Op::cosh, y), product(Op::cos, x, Op::sinh, y)};
    case Op::cos: return conjugate({product(Op::cos, x, Op::cosh, y), product(Op::sin, x, Op::sinh, y)});
    case Op::sinh: return {product(Op::sinh, x, Op::cos, y), product(Op::cosh, x, Op::sin, y)};
    case Op::cosh: return {product(Op::cosh, x, Op::cos, y), product(Op::sinh, x, Op::sin, y)};
    case Op::tan: return quotient(Op::sin, Op::cos);
    case Op::tanh: return quotient(Op::sinh, Op::cosh);
    case Op::sech: return divide(number(1), unary(Op::cosh, z));
    case Op::sqrt: return square_root(z);
    case Op::log: {
      const NodeId twice = graph_.make(Op::log, squared_modulus(z));
      return {graph_.make(Op::multiply, graph_.constant(0.5), twice), graph_.make(Op::atan2, y, x)};
    }
    case Op::abs: return root_of_square(squared_modulus(z));
    default: return inverse_function(op, z);
  }
}

// Principal values, through logarithms.
Value Algebra::inverse_function(Op op, Value z) {
  const Value one = number(1);
  const Value i = number(0, 1);
  const Value above = binary(Op::add, z, one);
  switch (op) {
    case Op::asinh:
      return unary(Op::log, binary(Op::add, z, unary(Op::sqrt, binary(Op::add, multiply(z, z), one))));
    case Op::acosh: {
      const Value root = unary(Op::sqrt, above);
      return unary(Op::log,
                   binary(Op::add, z, multiply(root, unary(Op::sqrt, binary(Op::subtract, z, one)))));
    }
    case Op::atanh: {
      const Value twice = unary(Op::log, divide(above, binary(Op::subtract, one, z)));
      return multiply(number(0.5), twice);
    }
    case Op::asin: return divide(unary(Op::asinh, multiply(i, z)), i);
    case Op::atan: return divide(unary(Op::atanh, multiply(i, z)), i);
    case Op::acos: {
      const Value sine = unary(Op::asin, z);
      return binary(Op::subtract, number(std::acos(0.0)), sine);
    }
    default: refuse_complex();
  }
}

}  // namespace jetspan::detail
