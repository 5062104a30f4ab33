#include "solve/solution/past.h"

#include <algorithm>
#include <map>

#include "core/batch_callback.h"

namespace jetspan::detail {

void Past::add(Field answer, Field reference) {
  const Box& box = answer.patches()[0].region;
  slabs_.push_back({{box.lo[axis_], box.hi[axis_]}, std::move(answer), std::move(reference)});
}

void Past::read(const EarlierValue& wanted, Points points, std::span<double> values) const {
  std::ranges::fill(values, 0);
  std::map<const Slab*, std::vector<Index>> groups;
  for (Index i = 0; i < points.size() && !slabs_.empty(); ++i) {
    double& time = points[i][axis_];
    time = std::min(time - wanted.lag, slabs_.back().span.hi);  // It can pass that only by rounding.
    if (time >= slabs_[0].span.lo)
      groups[&*std::ranges::partition_point(slabs_, [&](const Slab& slab) { return slab.span.hi < time; })]
          .push_back(i);
  }
  for (const auto& [slab, members] : groups) {
    Points own{points.dimension};
    for (const Index i : members) own.push_back(points[i]);
    const Matrix found = (reads_reference_ ? slab->reference : slab->answer).evaluate(own, {&wanted.slot, 1});
    for (Index k = 0; k < own.size(); ++k) values[members[k]] = found(0, k);
  }
}

Model with_past(Model model) {
  model.past = std::make_shared<Past>(model.time_axis.value_or(0));
  for (NodeId id = 0; id < model.graph.size(); ++id)
    if (const EarlierValue* earlier = EarlierValue::of(model.graph, id))
      model.graph.rebind(id,
                         BatchCallback{[past = model.past, wanted = *earlier, dimension = model.dimension()](
                                           std::span<const double> points, std::span<double> values) {
                           past->read(wanted, {dimension, {points.begin(), points.end()}}, values);
                         }});
  return model;
}

}  // namespace jetspan::detail
