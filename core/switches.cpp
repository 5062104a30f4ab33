#include "core/switches.h"

#include <optional>
#include <set>

#include "core/geometry/shape_side.h"

namespace jetspan::detail {
namespace {

/// Sums of kinks have a branch for each combination. Past this many, the function is left whole.
constexpr std::size_t max_branches = 64;

/// The set on which `function` has the value `level`.
struct Level {
  NodeId function = no_node;
  double level = 0;
  auto operator<=>(const Level&) const = default;
};
using Levels = std::vector<Level>;

/// The smooth formulas that `root` chooses among; nothing if they are too many.
std::vector<NodeId> branches_of(Graph& graph, NodeId root) {
  std::unordered_map<NodeId, std::set<NodeId>> branches{{no_node, {no_node}}};
  for (const NodeId id : graph.reachable({&root, 1})) {
    const Node node = graph[id];
    const auto [a, b, c] = node.operands;
    std::set<NodeId> found;
    if (operand_count(node.op) == 0) {
      found = {id};
    } else if (is_jump(node.op)) {
      found = {graph.constant(node.op == Op::sign ? -1 : 0), graph.constant(1)};
    } else if (node.op == Op::select || is_kink(node.op)) {
      found = branches[node.op == Op::select ? c : a];
      for (const NodeId other : branches[node.op == Op::abs ? a : b])
        found.insert(node.op == Op::abs ? graph.make(Op::negate, other) : other);
    } else {
      for (const NodeId first : branches[a])
        for (const NodeId second : branches[b])
          if (a != b || first == second) found.insert(graph.make(node.op, first, second));
    }
    if (found.size() > max_branches) return {};
    branches[id] = std::move(found);
  }
  return {branches[root].begin(), branches[root].end()};
}

// The ray at an angle lies on a line through the origin. The angle also jumps, on the line y = 0.
Levels rays(Graph& graph, NodeId y, NodeId x, double angle) {
  const auto times = [&](double factor, NodeId id) {
    return graph.make(Op::multiply, graph.constant(std::abs(factor) < 1e-14 ? 0 : factor), id);
  };
  return {{graph.make(Op::subtract, times(std::cos(angle), y), times(std::sin(angle), x)), 0}, {y, 0}};
}

/// Undoes the outermost operation, if that is possible.
std::optional<Levels> peel(Graph& graph, NodeId function, double level) {
  const Node node = graph[function];
  const auto [a, b, c] = node.operands;
  const bool known_a = a != no_node && graph.is_constant(a), known_b = b != no_node && graph.is_constant(b);
  const NodeId other = known_a ? b : a;
  const double known = known_a ? graph[a].value : known_b ? graph[b].value : NAN;
  switch (node.op) {
    case Op::min:
    case Op::max: return Levels{{a, level}, {b, level}};
    case Op::select: return Levels{{b, level}, {c, level}};
    case Op::abs: return Levels{{a, level}, {a, -level}};
    case Op::negate: return Levels{{a, -level}};
    case Op::sqrt: return level < 0 ? Levels{} : Levels{{a, level * level}};
    case Op::atan2: return rays(graph, a, b, level);
    case Op::add:
      if (known_a || known_b) return Levels{{other, level - known}};
      break;
    case Op::subtract:
      if (known_a || known_b) return Levels{{other, known_a ? known - level : known + level}};
      break;
    case Op::multiply:
    case Op::divide:
      if (level == 0) return Levels{{a, 0}, {b, 0}};
      if (node.op == Op::divide && known_b) return Levels{{a, level * known}};
      if (node.op == Op::multiply && (known_a || known_b)) return Levels{{other, level / known}};
      break;
    default: break;
  }
  const std::vector<NodeId> branches = branches_of(graph, function);
  if (branches.empty() || branches == std::vector{function}) return std::nullopt;
  Levels levels;
  for (const NodeId branch : branches) levels.push_back({branch, level});
  return levels;
}

}  // namespace

std::vector<NodeId> level_functions(Graph& graph, NodeId function) {
  std::vector<NodeId> functions;
  std::set<Level> seen;
  for (Levels pending{{function, 0}}; !pending.empty();) {
    const Level next = pending.back();
    pending.pop_back();
    if (graph.is_constant(next.function) || !std::isfinite(next.level) || !seen.insert(next).second) continue;
    const Uses uses = graph.uses(next.function);
    const bool is_whole =
        (uses.is_formula() && axis_count(uses.axes) <= 1) || shape_of_side(graph, next.function) != nullptr;
    if (const auto simpler = is_whole ? std::nullopt : peel(graph, next.function, next.level))
      pending.insert(pending.end(), simpler->begin(), simpler->end());
    else
      functions.push_back(graph.make(Op::subtract, next.function, graph.constant(next.level)));
  }
  return functions;
}

}  // namespace jetspan::detail
