#include "autodiff/channels.h"

#include <algorithm>
#include <cassert>
#include <map>
#include <set>
#include <tuple>

namespace jetspan::detail {
namespace {

/// The axis of each differentiation: u_xxt gives 0, 0, 1.
std::vector<int> axes_of(MultiIndex derivative) {
  std::vector<int> axes;
  for (int axis = 0; axis < max_dimensions; ++axis) axes.insert(axes.end(), derivative[axis], axis);
  return axes;
}

Axes mask_of(MultiIndex derivative) {
  Axes mask = 0;
  for (const int axis : axes_of(derivative)) mask |= only_axis(axis);
  return mask;
}

Channel channel_of(int order, Axes axes) {
  return {order, static_cast<std::uint64_t>(axes), static_cast<std::uint64_t>(axes >> 64)};
}

void insert_with_parts(MultiIndex derivative, std::set<MultiIndex>& closed) {
  const std::vector<int> axes = axes_of(derivative);
  for (unsigned subset = 0; subset < 1U << axes.size(); ++subset) {
    MultiIndex part;
    for (std::size_t i = 0; i < axes.size(); ++i)
      if ((subset >> i & 1U) != 0) part = part.plus(axes[i]);
    closed.insert(part);
  }
}

/// Every way to share the differentiations out among factors.
std::vector<std::vector<MultiIndex>> partitions(MultiIndex derivative) {
  std::vector<std::vector<MultiIndex>> result{{}};
  for (const int axis : axes_of(derivative)) {
    std::vector<std::vector<MultiIndex>> longer;
    for (const std::vector<MultiIndex>& factors : result) {
      for (std::size_t i = 0; i <= factors.size(); ++i) {
        std::vector<MultiIndex>& next = longer.emplace_back(factors);
        if (i == factors.size()) next.emplace_back();
        next[i] = next[i].plus(axis);
      }
    }
    result = std::move(longer);
  }
  return result;
}

}  // namespace

Channels::Channels(std::span<const MultiIndex> wanted, Axes laplacian_axes) {
  std::set<MultiIndex> closed{MultiIndex()};
  for (const MultiIndex derivative : wanted) insert_with_parts(derivative, closed);
  for (int axis = 0; axis < max_dimensions; ++axis)
    if ((laplacian_axes >> axis & 1U) != 0) closed.insert(MultiIndex().plus(axis));

  Axes second_axes = laplacian_axes;
  for (const MultiIndex derivative : closed)
    if (derivative.order() == 2) second_axes |= mask_of(derivative);

  // The order that `UnrolledJet` expects.
  const auto rank = [&](MultiIndex derivative) {
    const Axes mask = mask_of(derivative);
    return std::tuple(derivative.order(), (mask & second_axes) == 0, axis_count(mask), axes_of(derivative));
  };
  derivatives_.assign(closed.begin(), closed.end());
  std::sort(derivatives_.begin(), derivatives_.end(),
            [&](MultiIndex a, MultiIndex b) { return rank(a) < rank(b); });

  for (const MultiIndex derivative : derivatives_) {
    const Axes mask = mask_of(derivative);
    order_ = derivative.order();
    channels_.push_back(channel_of(order_, order_ <= 2 && axis_count(mask) == 1 ? mask : 0));
    if (order_ > 0) add_terms(size() - 1);
  }
  if (laplacian_axes != 0) add_laplacian(laplacian_axes);
  shape_ = find_shape(second_axes, laplacian_axes);
}

int Channels::find(MultiIndex derivative) const {
  const auto found = std::find(derivatives_.begin(), derivatives_.end(), derivative);
  assert(found != derivatives_.end());
  return static_cast<int>(found - derivatives_.begin());
}

void Channels::add_terms(int channel) {
  // A channel's own term has the highest first factor, so the map puts it last.
  std::map<std::vector<int>, int> multiplicities;
  for (const std::vector<MultiIndex>& partition : partitions(derivatives_[channel])) {
    std::vector<int> factors(partition.size());
    std::transform(partition.begin(), partition.end(), factors.begin(),
                   [&](MultiIndex part) { return find(part); });
    std::sort(factors.begin(), factors.end());
    ++multiplicities[factors];
  }
  for (const auto& [factors, multiplicity] : multiplicities) {
    JetTerm& term = terms_.emplace_back();
    term.channel = channel;
    term.count = static_cast<int>(factors.size());
    term.coefficient = multiplicity;
    std::copy(factors.begin(), factors.end(), term.factors);
  }
}

void Channels::add_laplacian(Axes axes) {
  const int channel = size();
  channels_.push_back(channel_of(2, axes));
  order_ = std::max(order_, 2);
  for (int axis = 0; axis < max_dimensions; ++axis) {
    if ((axes >> axis & 1U) == 0) continue;
    const int first = find(MultiIndex().plus(axis));
    terms_.push_back({channel, 2, {first, first}});
  }
  terms_.push_back({channel, 1, {channel}});
}

JetShape Channels::find_shape(Axes second_axes, Axes laplacian_axes) const {
  if (order_ > 2) return {};
  const auto count = [&](auto test) {
    return static_cast<int>(std::count_if(channels_.begin(), channels_.end(), test));
  };
  const int first = count([](const Channel& channel) { return channel.order == 1; });
  const int mixed = count([](const Channel& channel) {
    return channel.order == 2 && (channel.low_axes | channel.high_axes) == 0;
  });
  const int unmixed = size() - 1 - first - mixed, second = axis_count(second_axes);
  if (laplacian_axes != 0)
    return mixed + unmixed == 1 ? JetShape{first, second, SecondOrder::summed} : JetShape{};
  if (mixed == 0) return {first, second, SecondOrder::pure};
  if (unmixed == second && 2 * mixed == second * (second - 1)) return {first, second, SecondOrder::full};
  return {};
}

}  // namespace jetspan::detail
