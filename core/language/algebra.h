#pragma once

#include <string>
#include <unordered_map>

#include "core/graph.h"

namespace jetspan::detail {

struct Array;

/// A complex expression as two real ones. It is real if `im` is structurally zero. A vector or a matrix has
/// only its `array`.
struct Value {
  NodeId re = no_node, im = no_node;
  bool is_test = false;
  std::shared_ptr<const Array> array;
};

struct Array {
  std::vector<Value> parts;  ///< Of a vector, or the rows of a matrix.
  bool is_matrix() const { return parts[0].array != nullptr; }
};

/// The numbers of a value, row by row, each with its index as it would be written, such as "[1, 2]".
std::vector<std::pair<Value, std::string>> components(const Value& value);

/// Complex arithmetic on a graph. Real operands give the plain real operation.
class Algebra {
 public:
  /// With `complex`, a root or logarithm of a negative constant is complex; without, it is NaN.
  explicit Algebra(bool complex) : complex_(complex) {}

  Graph& graph() { return graph_; }
  const Graph& graph() const { return graph_; }

  Value real(NodeId node) { return {node, graph_.constant(0)}; }
  Value number(double re, double im = 0) { return {graph_.constant(re), graph_.constant(im)}; }
  bool is_real(Value z) const { return graph_.is_zero(z.im); }

  /// Each throws InputError, without a place, for a complex operand of an operation that has no such meaning.
  Value unary(Op op, Value z);
  Value binary(Op op, Value a, Value b);
  Value conjugate(Value z) { return {z.re, graph_.make(Op::negate, z.im)}; }

  /// The root of a sum of squares. Its powers are taken from that sum.
  Value root_of_square(NodeId square);

 private:
  Value multiply(Value a, Value b);
  Value divide(Value a, Value b);
  Value power(Value base, Value exponent);
  Value complex_function(Op op, Value z);
  Value inverse_function(Op op, Value z);
  Value square_root(Value z);
  NodeId squared_modulus(Value z);
  bool is_complex_constant_case(Op op, Value z) const;

  Graph graph_;
  bool complex_;
  /// |z|^2 for each |z|. Powers of |z| are taken from it, because it is smooth at 0.
  std::unordered_map<NodeId, NodeId> squares_;
};

}  // namespace jetspan::detail
