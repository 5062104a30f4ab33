// Unknowns and equations of one region. Each unknown gets one equation for the whole domain, which chooses
// among those of the regions. Outside its own region, that equation holds it at zero.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/formula.h"
#include "core/problem/draft.h"
#include "core/sampling.h"

namespace jetspan::detail {
namespace {

constexpr Index samples = 4096;

class Merger {
 public:
  explicit Merger(Draft& draft)
      : draft_(draft), model_(draft.model), graph_(draft.graph()), rows_(model_.unknown_count()) {
    Random random(1);
    points_ = sample_interior(model_.domain, samples, Sampling::halton, random);
    for (int k = 0; k < model_.unknown_count(); ++k) open_.push_back(holds(model_.region_of(k)));
  }

  void run() {
    std::vector<int> order(draft_.equations.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](int e) { return draft_.scope.traits(draft_.equations[e].node).order; });
    for (const int e : order) assign(e);
    for (int k = 0; k < model_.unknown_count(); ++k) {
      const Index point = std::find(open_[k].begin(), open_[k].end(), true) - open_[k].begin();
      if (point < points_.size() || rows_[k].empty())
        fail(draft_.description.unknowns[model_.complex ? k / 2 : k],
             fmt::format("there are too few equations{}: none is left for '{}'. Add one there, or give the "
                         "unknown a region, as in \"{} in NAME\"",
                         point < points_.size() ? " near " + point_text(model_, points_[point]) : "",
                         model_.unknowns[k], model_.unknowns[k]));
    }
    std::vector<Residual> equations;
    for (int k = 0; k < model_.unknown_count(); ++k) {
      Residual& merged = equations.emplace_back(draft_.equations[rows_[k][0]]);
      merged.node = choose(k, graph_.field({k}), [&](int e) { return draft_.equations[e].node; });
    }
    if (model_.flux_form) merge_fluxes(*model_.flux_form);
    draft_.equations = std::move(equations);
  }

 private:
  std::vector<bool> holds(NodeId test) const {
    std::vector<bool> result(points_.size(), true);
    if (test == no_node) return result;
    const Formula formula(graph_, test);
    std::vector<double> values;
    for (Index i = 0; i < points_.size(); ++i) {
      formula.run({.coordinates = points_[i]}, values);
      result[i] = formula.output(values, 0) != 0;
    }
    return result;
  }

  /// To the unknown of which it has the highest derivative, among those that still lack an equation all over
  /// its region.
  void assign(int e) {
    const Residual& equation = draft_.equations[e];
    const std::vector<bool> active = holds(equation.region);
    const NodeId root = draft_.scope.expand(equation.node);
    std::vector<int> ranks(model_.unknown_count());
    for (const Slot slot : graph_.slots({&root, 1}))
      ranks[slot.unknown] += 1 << (2 * slot.derivative.order());
    std::optional<int> best;
    Index clash = 0;
    for (int k = 0; k < model_.unknown_count(); ++k) {
      Index i = 0;
      while (i < points_.size() && (!active[i] || open_[k][i])) ++i;
      if (i < points_.size())
        clash = i;
      else if (!best || ranks[k] > ranks[*best])
        best = k;
    }
    if (!best)
      fail(equation.origin(),
           fmt::format("there are more equations than unknowns near {}; say with 'in' where this one holds",
                       point_text(model_, points_[clash])));
    rows_[best.value_or(0)].push_back(e);
    for (Index i = 0; i < points_.size(); ++i)
      if (active[i]) open_[best.value_or(0)][i] = false;
  }

  template <class Of>
  NodeId choose(int unknown, NodeId outside, const Of& of) {
    for (const int e : rows_[unknown]) {
      const NodeId region = draft_.equations[e].region;
      outside = region == no_node ? of(e) : graph_.make(Op::select, region, of(e), outside);
    }
    return outside;
  }

  /// The one that makes its unknown diffuse forwards, so that fluxes which meet have one sign.
  NodeId sign_of(const FluxForm& form, int unknown, int e) {
    const std::vector<bool> active = holds(draft_.equations[e].region);
    const Index point =
        std::min<Index>(std::find(active.begin(), active.end(), true) - active.begin(), points_.size() - 1);
    std::vector<double> parameters(draft_.scope.marker_count(), 1);
    for (std::size_t p = 0; p < model_.parameters.size(); ++p) parameters[p] = model_.parameters[p].start;
    double diffusivity = 0;
    for (int axis = 0; axis < model_.dimension(); ++axis)
      diffusivity += graph_.evaluate(
          graph_.partial(form.fluxes[e][axis], graph_.field({unknown, MultiIndex().plus(axis)})),
          {.coordinates = points_[point], .parameters = parameters, .field = [](Slot) { return 0.5; }});
    return graph_.constant(diffusivity < 0 ? -1 : 1);
  }

  void merge_fluxes(FluxForm& form) {
    const FluxForm stated = form;
    const Box& bounds = model_.domain.bounds();
    form.fluxes.assign(rows_.size(), {});
    form.sources.clear();
    for (int k = 0; k < model_.unknown_count(); ++k) {
      std::map<int, NodeId> signs;
      for (const int e : rows_[k]) signs[e] = sign_of(stated, k, e);
      const auto signed_term = [&](int e, NodeId term) { return graph_.make(Op::multiply, signs[e], term); };
      double rate = 0;
      for (int axis = 0; axis < model_.dimension(); ++axis) {
        const bool diffuses = axis != model_.time_axis && !form.is_multiplier[k];
        rate += axis == model_.time_axis ? 0 : std::pow(bounds.width(axis), -2);
        const NodeId outside = diffuses ? graph_.field({k, MultiIndex().plus(axis)}) : graph_.constant(0);
        form.fluxes[k].push_back(
            choose(k, outside, [&](int e) { return signed_term(e, stated.fluxes[e][axis]); }));
      }
      const NodeId outside = graph_.make(Op::multiply, graph_.constant(-rate), graph_.field({k}));
      form.sources.push_back(choose(k, outside, [&](int e) { return signed_term(e, stated.sources[e]); }));
      for (std::size_t j = 0; j < form.loads.size(); ++j)
        if (const PointLoad& load = stated.loads[j]; signs.contains(load.equation))
          form.loads[j] = {load.place, k, choose(k, graph_.constant(0), [&](int e) {
                             return e == load.equation ? signed_term(e, load.strength) : graph_.constant(0);
                           })};
    }
  }

  Draft& draft_;
  Model& model_;
  Graph& graph_;
  Points points_;
  std::vector<std::vector<int>> rows_;   ///< The equations of each unknown,
  std::vector<std::vector<bool>> open_;  ///< and the points at which it still needs one.
};

}  // namespace

void add_regions(Draft& draft) {
  for (const Text& name : draft.description.unknowns) {
    NodeId test = no_node;
    if (const auto found = draft.description.regions.find(name.value);
        found != draft.description.regions.end()) {
      const SyntaxPtr syntax = parse_region(found->second);
      draft.extras.divisions.push_back(test = draft.scope.lower(syntax).back().re);
      draft.require_weak({syntax}, "an unknown of one region");
    }
    draft.model.regions.insert(draft.model.regions.end(), draft.model.complex ? 2 : 1, test);
  }
}

void merge_regions(Draft& draft) {
  if (!draft.description.regions.empty() ||
      std::ranges::any_of(draft.equations,
                          [](const Residual& equation) { return equation.region != no_node; }))
    Merger(draft).run();
}

}  // namespace jetspan::detail
