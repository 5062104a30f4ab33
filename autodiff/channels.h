#pragma once

#include <span>
#include <vector>

#include "autodiff/jet_rules.h"

namespace jetspan::detail {

/// The derivatives that a jet carries: those that are wanted, and all that Faa di Bruno's formula needs for
/// them. They ascend in order, from the value in channel 0. A Laplacian is the last channel.
class Channels {
 public:
  /// The value alone.
  Channels() : Channels({}, 0) {}
  /// `laplacian_axes` has a bit for each axis of a Laplacian: none, or at least two.
  explicit Channels(std::span<const MultiIndex> wanted, Axes laplacian_axes = 0);

  int size() const { return static_cast<int>(channels_.size()); }
  int order() const { return order_; }
  /// The channel of a derivative that was wanted.
  int find(MultiIndex derivative) const;
  int laplacian() const { return size() - 1; }

  const std::vector<Channel>& channels() const { return channels_; }
  /// Ascending by channel. Each channel ends with its only term of one factor.
  const std::vector<JetTerm>& terms() const { return terms_; }
  const JetShape& shape() const { return shape_; }

 private:
  void add_terms(int channel);
  void add_laplacian(Axes axes);
  JetShape find_shape(Axes second_axes, Axes laplacian_axes) const;

  std::vector<MultiIndex> derivatives_;
  std::vector<Channel> channels_;
  std::vector<JetTerm> terms_;
  JetShape shape_;
  int order_ = 0;
};

}  // namespace jetspan::detail
