#include "solve/discrete/least_squares/bad_data.h"

#include <fmt/format.h>

#include "jetspan/errors.h"
#include "solve/solution/describe.h"

namespace jetspan::detail::least_squares {
namespace {

/// Whether `root` cannot be finite: some part that reads no unknown is not, outside any choice between
/// values.
bool has_bad_data(const Graph& graph, NodeId root, const Leaves& leaves) {
  std::vector<bool> bad(graph.size());
  for (const NodeId id : graph.reachable({&root, 1})) {
    const Node& node = graph[id];
    if (!graph.uses(id).fields && !graph.uses(id).parameters) continue;
    for (int i = 0; i < operand_count(node.op) && node.op != Op::select; ++i) {
      const NodeId operand = node.operands[i];
      const bool given = !graph.uses(operand).fields && !graph.uses(operand).parameters;
      if (given ? !std::isfinite(graph.evaluate(operand, leaves)) : bad[operand]) bad[id] = true;
    }
  }
  return bad[root];
}

}  // namespace

void refuse_bad_data(const Model& model, const Block& block, const Matrix& residuals) {
  if (block.kind != Block::Kind::equations && block.kind != Block::Kind::condition) return;
  // The slope of a blurred jump's level, such as a radius, may lack a value where the user's formulas have
  // one.
  if (model.curved_flux_jump) return;
  const Condition* condition = block.form->condition;
  for (Index output = 0; output < residuals.rows(); ++output) {
    const double* row = residuals.row(output);
    const Index i =
        std::find_if(row, row + residuals.cols(), [](double r) { return !std::isfinite(r); }) - row;
    if (i == residuals.cols()) continue;
    Leaves leaves{.coordinates = block.points[i]};
    if (!block.points.normals.empty())
      leaves.normal = std::span(block.points.normals).subspan(i * model.dimension(), model.dimension());
    if (!has_bad_data(model.graph,
                      condition != nullptr ? condition->residual : model.equations[output].residual, leaves))
      continue;
    throw InputError(
        fmt::format("{} is not a finite real number at {}; change the formula or the domain",
                    quoted(condition != nullptr ? condition->source : model.equations[output].source),
                    describe_point(model, block.points[i])));
  }
}

}  // namespace jetspan::detail::least_squares
