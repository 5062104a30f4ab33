#pragma once

#include "core/cut/arrangement.h"

namespace jetspan::detail::trefftz {

/// Which *part* of a domain holds a point. A part is some zones of one material, and has functions of its
/// own.
class Parts {
 public:
  /// A point well inside a zone.
  struct Witness {
    Vector3 point{};
    int part = 0;
  };

  Parts(const Model& model, std::shared_ptr<const Arrangement> arrangement, std::vector<Witness> witnesses);

  int count() const { return count_; }
  bool is_open() const { return is_open_; }
  const std::vector<Witness>& witnesses() const { return witnesses_; }
  /// -1 for a zone without a witness.
  int of_zone(int zone) const { return zone >= 0 && zone < std::ssize(by_zone_) ? by_zone_[zone] : -1; }
  /// For a point of the closed domain. On a plane of the model's breaks it is the upper part.
  int near(std::span<const double> point) const;

 private:
  std::shared_ptr<const Arrangement> arrangement_;
  std::vector<Witness> witnesses_;
  std::vector<int> by_zone_;
  std::set<Plane> breaks_;
  bool is_open_;
  int count_ = 0;
};

}  // namespace jetspan::detail::trefftz
