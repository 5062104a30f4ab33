#include "autodiff/program.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>

#include "linalg/vector_math.h"

namespace jetspan::detail {
namespace {

/// Gives each node a register, and takes it back after the node's last use.
class Compiler {
 public:
  Compiler(const Graph& graph, std::span<const NodeId> inputs)
      : graph_(graph), place_(graph.size(), -1), uses_left_(graph.size(), 0) {
    for (const NodeId input : inputs) place_[input] = program_.inputs++;
    program_.registers = program_.inputs;
  }

  Program compile(std::span<const NodeId> outputs) {
    for (const NodeId output : outputs) ++uses_left_[output];  // Never given back.
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      if (!is_pending(id)) continue;
      for (int k = 0; k < operand_count(graph_[id].op); ++k) ++uses_left_[graph_[id].operands[k]];
    }
    for (NodeId id = 0; id < graph_.size(); ++id)
      if (is_pending(id)) emit_node(id);
    for (const NodeId output : outputs) program_.results.push_back(place(output));
    return std::move(program_);
  }

 private:
  bool is_pending(NodeId id) const {
    return uses_left_[id] > 0 && place_[id] < 0 && graph_[id].op != Op::constant;
  }

  int take_register() {
    if (free_.empty()) return program_.registers++;
    const int result = free_.back();
    free_.pop_back();
    return result;
  }

  /// A constant is loaded at its first use.
  int place(NodeId id) {
    if (place_[id] < 0) {
      assert(graph_[id].op == Op::constant);
      const int result = place_[id] = take_register();
      program_.code.push_back({Op::constant, result, result, result, result, graph_[id].value});
    }
    return place_[id];
  }

  /// The exponent of a power that a few products give faster than pow; otherwise 0.
  int small_exponent(const Node& node) const {
    if (node.op != Op::power || graph_[node.operands[1]].op != Op::constant) return 0;
    const double exponent = graph_[node.operands[1]].value;
    return exponent >= 2 && exponent <= 8 && exponent == std::floor(exponent) ? static_cast<int>(exponent)
                                                                              : 0;
  }

  void emit_node(NodeId id) {
    const Node& node = graph_[id];
    const int count = operand_count(node.op);
    assert(count > 0);
    const int a = place(node.operands[0]);
    if (const int exponent = small_exponent(node)) {
      const int result = place_[id] = take_register();
      for (int k = 1; k < exponent; ++k)
        program_.code.push_back({Op::multiply, result, k == 1 ? a : result, a, a});
    } else {
      const int b = count > 1 ? place(node.operands[1]) : a;
      const int c = count > 2 ? place(node.operands[2]) : a;
      place_[id] = take_register();
      program_.code.push_back({node.op, place_[id], a, b, c});
    }
    for (int k = 0; k < count; ++k) {
      const NodeId operand = node.operands[k];
      if (--uses_left_[operand] == 0 && place_[operand] >= program_.inputs) free_.push_back(place_[operand]);
    }
  }

  const Graph& graph_;
  Program program_;
  std::vector<int> place_, uses_left_, free_;
};

/// With the operation known at compile time, the loop is vectorised.
template <Op Operation>
void apply_to_rows(const Instruction& step, MatrixView file) {
  const double *a = file.row(step.a), *b = file.row(step.b), *c = file.row(step.c);
  double* result = file.row(step.result);
#pragma omp simd
  for (Index i = 0; i < file.cols; ++i) result[i] = apply(Operation, a[i], b[i], c[i]);
}

void execute(const Instruction& step, MatrixView file) {
  const double* a = file.row(step.a);
  double* result = file.row(step.result);
  std::array<double, Program::chunk> unused;  // NOLINT: written before it is read
  switch (step.op) {
    case Op::constant: std::fill_n(result, file.cols, step.value); break;
    case Op::sin: sin_cos(a, result, unused.data(), file.cols); break;
    case Op::cos: sin_cos(a, unused.data(), result, file.cols); break;
    case Op::tanh: tanh(a, result, file.cols); break;
    case Op::exp: exp(a, result, file.cols); break;
    case Op::negate: apply_to_rows<Op::negate>(step, file); break;
    case Op::sqrt: apply_to_rows<Op::sqrt>(step, file); break;
    case Op::abs: apply_to_rows<Op::abs>(step, file); break;
    case Op::add: apply_to_rows<Op::add>(step, file); break;
    case Op::subtract: apply_to_rows<Op::subtract>(step, file); break;
    case Op::multiply: apply_to_rows<Op::multiply>(step, file); break;
    case Op::divide: apply_to_rows<Op::divide>(step, file); break;
    case Op::min: apply_to_rows<Op::min>(step, file); break;
    case Op::max: apply_to_rows<Op::max>(step, file); break;
    case Op::less: apply_to_rows<Op::less>(step, file); break;
    case Op::less_equal: apply_to_rows<Op::less_equal>(step, file); break;
    case Op::select: apply_to_rows<Op::select>(step, file); break;
    default:
      for (Index i = 0; i < file.cols; ++i)
        result[i] = apply(step.op, a[i], file(step.b, i), file(step.c, i));
  }
}

}  // namespace

void Program::run(MatrixView file) const {
  assert(file.rows >= registers && file.cols <= chunk);
  for (const Instruction& step : code) execute(step, file);
}

Program compile(const Graph& graph, std::span<const NodeId> inputs, std::span<const NodeId> outputs) {
  return Compiler(graph, inputs).compile(outputs);
}

}  // namespace jetspan::detail
