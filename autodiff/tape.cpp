#include "autodiff/tape.h"
#include "core/batch_callback.h"

#include <algorithm>

namespace jetspan::detail {
namespace {

bool is_given(const Graph& graph, NodeId id) { return !graph.uses(id).fields && !graph.uses(id).parameters; }

/// The nodes without unknowns or parameters that are results, or operands of nodes with them.
std::vector<NodeId> find_givens(const Graph& graph, std::span<const NodeId> results) {
  std::vector<NodeId> givens(results.begin(), results.end());
  for (const NodeId id : graph.reachable(results)) {
    if (is_given(graph, id)) continue;
    for (int k = 0; k < operand_count(graph[id].op); ++k) givens.push_back(graph[id].operands[k]);
  }
  std::erase_if(givens, [&](NodeId id) { return !is_given(graph, id) || graph[id].op == Op::constant; });
  std::sort(givens.begin(), givens.end());
  givens.erase(std::unique(givens.begin(), givens.end()), givens.end());
  return givens;
}

}  // namespace

Tape::Tape(Graph graph, std::span<const NodeId> outputs, Derivatives derivatives)
    : slots_(graph.slots(outputs)), output_count_(static_cast<int>(outputs.size())) {
  for (const NodeId id : graph.reachable(outputs))
    if (graph[id].op == Op::parameter) parameter_count_ = std::max(parameter_count_, graph[id].index + 1);

  std::vector<NodeId> inputs;
  inputs.reserve(slots_.size() + parameter_count_);
  for (const Slot& slot : slots_) inputs.push_back(graph.field(slot));
  for (int index = 0; index < parameter_count_; ++index) inputs.push_back(graph.parameter(index));

  std::vector<NodeId> results(outputs.begin(), outputs.end());
  for (int output = 0; derivatives == Derivatives::wanted && output < output_count_; ++output) {
    const std::vector<NodeId> read = graph.reachable(outputs.subspan(output, 1));
    for (int input = 0; input < std::ssize(inputs); ++input) {
      if (!std::binary_search(read.begin(), read.end(), inputs[input])) continue;
      const NodeId partial = graph.partial(outputs[output], inputs[input]);
      if (graph.is_zero(partial)) continue;
      partials_.push_back({output, input});
      results.push_back(partial);
    }
  }
  compile_programs(graph, std::move(inputs), results);
}

void Tape::compile_programs(const Graph& graph, std::vector<NodeId> inputs, std::span<const NodeId> results) {
  const std::vector<NodeId> givens = find_givens(graph, results);
  std::vector<NodeId> leaves = graph.reachable(givens);
  std::erase_if(leaves,
                [&](NodeId id) { return operand_count(graph[id].op) > 0 || graph[id].op == Op::constant; });
  for (const NodeId leaf : leaves) given_leaves_.push_back(graph[leaf]);
  callbacks_ = graph.callbacks();
  given_program_ = compile(graph, leaves, givens);
  inputs.insert(inputs.end(), givens.begin(), givens.end());
  program_ = compile(graph, inputs, results);
}

void Tape::fill_givens(const Points& points, Index first, MatrixView file, MatrixView givens) const {
  const Index count = givens.cols;
  for (int k = 0; k < std::ssize(given_leaves_); ++k) {
    const Node& leaf = given_leaves_[k];
    const std::vector<double>& source = leaf.op == Op::normal ? points.normals : points.coordinates;
    double* row = file.row(k);
    if (const auto* batch =
            leaf.op == Op::callback ? callbacks_[leaf.index].target<BatchCallback>() : nullptr) {
      batch->fill(std::span(source).subspan(first * points.dimension, count * points.dimension),
                  std::span(row, count));
    } else if (leaf.op == Op::callback) {
      for (Index i = 0; i < count; ++i) row[i] = callbacks_[leaf.index](points[first + i]);
    } else if (source.empty()) {
      std::fill_n(row, count, NAN);  // There is no normal away from a boundary.
    } else {
      for (Index i = 0; i < count; ++i) row[i] = source[(first + i) * points.dimension + leaf.index];
    }
  }
  given_program_.run(file.block(0, 0, file.rows, count));
  for (int k = 0; k < given_count(); ++k)
    std::copy_n(file.row(given_program_.results[k]), count, givens.row(k));
}

Matrix Tape::givens(const Points& points) const {
  Matrix result(given_count(), points.size());
  if (given_count() == 0) return result;
  Matrix file(given_program_.registers, std::min(Program::chunk, points.size()));
  for (Index first = 0; first < points.size(); first += Program::chunk) {
    const Index count = std::min(Program::chunk, points.size() - first);
    fill_givens(points, first, file, result.view().block(0, first, given_count(), count));
  }
  return result;
}

Tape::Result Tape::run(const Points& points, ConstMatrixView jets, std::span<const double> parameters) const {
  const Index slot_count = std::ssize(slots_), width = std::min(Program::chunk, points.size());
  Result result{Matrix(output_count_, points.size()), Matrix(std::ssize(partials_), points.size())};
  Matrix given_file(given_program_.registers, width), file(program_.registers, width);
  for (int k = 0; k < parameter_count_; ++k) std::fill_n(file.row(slot_count + k), width, parameters[k]);

  for (Index first = 0; first < points.size(); first += Program::chunk) {
    const Index count = std::min(Program::chunk, points.size() - first);
    for (Index k = 0; k < slot_count; ++k) std::copy_n(jets.row(k) + first, count, file.row(k));
    fill_givens(points, first, given_file,
                file.view().block(slot_count + parameter_count_, 0, given_count(), count));
    program_.run(file.view().block(0, 0, file.rows(), count));
    for (Index k = 0; k < std::ssize(program_.results); ++k) {
      double* row = k < output_count_ ? result.values.row(k) : result.partials.row(k - output_count_);
      std::copy_n(file.row(program_.results[k]), count, row + first);
    }
  }
  return result;
}

}  // namespace jetspan::detail
