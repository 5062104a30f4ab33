#pragma once

#include "core/earlier_value.h"
#include "core/model.h"
#include "solve/solution/field.h"

namespace jetspan::detail {

/// The slabs that a march has finished, for its delays to read. The reference solution has a past of its own,
/// so that its distance from the answer holds the errors that the delays feed back.
class Past {
 public:
  explicit Past(int time_axis) : axis_(time_axis) {}

  void clear() { slabs_.clear(); }
  void add(Field answer, Field reference);
  /// Zero before the first slab, where the history takes its place.
  void read(const EarlierValue& wanted, Points points, std::span<double> values) const;

  /// While one lives, it is the reference solution's past that is read. It takes null too.
  class AsReference {
   public:
    explicit AsReference(Past* past) : past_(past) { set(true); }
    ~AsReference() { set(false); }
    AsReference(const AsReference&) = delete;
    AsReference& operator=(const AsReference&) = delete;

   private:
    void set(bool value) {
      if (past_ != nullptr) past_->reads_reference_ = value;
    }
    Past* past_;
  };

 private:
  struct Slab {
    Interval span;
    Field answer, reference;
  };

  int axis_;
  std::vector<Slab> slabs_;
  bool reads_reference_ = false;
};

/// The model, with a past of its own that its delays read.
Model with_past(Model model);

}  // namespace jetspan::detail
