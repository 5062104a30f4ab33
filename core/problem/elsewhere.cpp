// Conditions that hold where no other does. Each becomes plain ones, with a `where` for what others have
// taken.

#include <algorithm>
#include <map>

#include "core/problem/draft.h"
#include "core/sampling.h"

namespace jetspan::detail {
namespace {

class Remainder {
 public:
  Remainder(Draft& draft, std::vector<Residual> others)
      : draft_(draft), graph_(draft.graph()), domain_(draft.model.domain), others_(std::move(others)) {}

  /// On a face of the shape's boundary or, without names, on none. Nothing if it is all taken.
  std::optional<NodeId> free_test(const PartNames& face, NodeId own) const {
    NodeId test = own;
    for (const Residual& other : others_) {
      const Locus& locus = other.locus;
      if (locus.kind == Locus::Kind::once || locus.fixed.size() > 1 ||
          (!locus.parts.empty() && std::ranges::find_first_of(locus.parts, face) == locus.parts.end()) ||
          (!locus.fixed.empty() && locus.fixed[0].axis == draft_.model.time_axis))
        continue;
      const NodeId taken = both(locus.where, locus.fixed.empty() ? no_node : on_plane(locus.fixed[0]));
      if (taken == no_node) return std::nullopt;
      test = both(test, graph_.make(Op::logical_not, taken));
    }
    return test;
  }

  /// Those that select some point.
  std::vector<Locus> loci(NodeId where) const {
    std::vector<Locus> found;
    const auto add = [&](Locus locus, const PartNames& face) {
      const std::optional<NodeId> test = free_test(face, where);
      if (!test) return;
      locus.where = *test;
      const auto same = std::ranges::find_if(
          found, [&](const Locus& other) { return !face.empty() && other.where == locus.where; });
      if (same != found.end())
        same->parts.push_back(face.back());
      else
        found.push_back(std::move(locus));
    };
    if (std::ranges::all_of(others_, [](const Residual& other) { return other.locus.parts.empty(); })) {
      add({}, {});
      return found;
    }
    for (const PartNames& face : domain_.faces()) add({.parts = {face.back()}}, face);
    for (int axis = domain_.shape_dimension(); axis < domain_.dimension(); ++axis)
      for (const double end : {domain_.bounds().lo[axis], domain_.bounds().hi[axis]})
        if (domain_.ranges()[axis - domain_.shape_dimension()].has_boundary)
          add({.kind = Locus::Kind::slice, .fixed = {{axis, end}}}, {});
    return found;
  }

  bool selects_a_point(Locus locus) const {
    Model probe{.domain = domain_};
    if (locus.where != no_node)
      locus.where = probe.graph.copy(graph_, locus.where, [&](const Node& leaf) {
        return leaf.op == Op::normal ? probe.graph.normal(leaf.index) : probe.graph.coordinate(leaf.index);
      });
    Random random(1);
    return !sample_locus(probe, locus, 8, Sampling::random, random).empty();
  }

 private:
  NodeId both(NodeId a, NodeId b) const {
    return a == no_node ? b : b == no_node ? a : graph_.make(Op::logical_and, a, b);
  }

  NodeId on_plane(Locus::Fixed plane) const {
    const NodeId x = graph_.coordinate(plane.axis);
    const double slack = draft_.model.rounding(plane.axis);
    return both(graph_.make(Op::less_equal, graph_.constant(plane.value - slack), x),
                graph_.make(Op::less_equal, x, graph_.constant(plane.value + slack)));
  }

  Draft& draft_;
  Graph& graph_;
  const Domain& domain_;
  std::vector<Residual> others_;
};

}  // namespace

void place_elsewhere(Draft& draft) {
  std::vector<Residual> plain, open;
  for (Residual& condition : draft.conditions)
    (condition.is_elsewhere ? open : plain).push_back(std::move(condition));
  draft.conditions = plain;
  const Remainder rest(draft, plain);
  for (const Residual& condition : open) {
    const std::size_t before = draft.conditions.size();
    for (const Locus& locus : rest.loci(condition.locus.where))
      if (rest.selects_a_point(locus)) draft.conditions.emplace_back(condition).locus = locus;
    if (draft.conditions.size() == before)
      fail({condition.syntax, condition.place_offset},
           "this condition selects no point: other conditions hold on all of the boundary");
  }

  // A region's own condition gives way to any other on the same unknowns.
  plain = draft.conditions;
  for (Residual condition : draft.on_sides) {
    const std::vector<Slot> slots = draft.graph().slots({&condition.node, 1});
    std::vector<Residual> rivals = plain;
    std::erase_if(rivals, [&](const Residual& other) {
      return std::ranges::none_of(draft.graph().slots({&other.node, 1}), [&](Slot slot) {
        return std::ranges::count(slots, slot.unknown, &Slot::unknown) > 0;
      });
    });
    const bool is_named =
        std::ranges::any_of(rivals, [](const Residual& other) { return !other.locus.parts.empty(); });
    const Remainder own(draft, std::move(rivals));
    const std::optional<NodeId> test = own.free_test({}, condition.locus.where);
    condition.locus.where = test.value_or(no_node);
    if (test && !is_named && own.selects_a_point(condition.locus))
      draft.conditions.push_back(std::move(condition));
  }
}

}  // namespace jetspan::detail
