#pragma once

#include "solve/discrete/weak/leaf.h"
#include "solve/discrete/weak/share.h"
#include "solve/mesh/weak/motion.h"

namespace jetspan::detail::weak {

/// Remembers what was made from some key for as long as something else holds it.
template <class Key, class Value>
class Recollection {
 public:
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, const Make& make) {
    std::shared_ptr<const Value> value = find(key);
    if (!value) keep(key, value = make());
    return value;
  }
  std::shared_ptr<const Value> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : found->second.lock();
  }
  void keep(const Key& key, const std::shared_ptr<const Value>& value) {
    const std::scoped_lock lock(mutex_);
    entries_[key] = value;
  }
  void forget_unused() {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::weak_ptr<const Value>> entries_;
};

using Spaces = std::vector<std::shared_ptr<const PatchSpace>>;

/// What the systems on all meshes of one problem share. What refinement leaves alone is not made again.
struct Discretiser {
  Budget& budget;
  std::shared_ptr<const Arrangement> arrangement;
  const WeakForm& form;
  SpaceMaker maker;
  Motion motion;  ///< Through the present step, if the form moves.

  /// One or more sets of the form's parameters, with those of a patch's frame filled in.
  Vector in_frame_of(const PatchSpace& space, Vector parameters) const;

  /// In a team, each patch goes to one rank, and the others get its outline. A mesh that is too small to
  /// repay the messages is made whole on every rank. Throws Interrupted.
  Spaces spaces_on(const PatchMesh& mesh);

  Recollection<std::pair<Brick, int>, PatchSpace> patches;
  Recollection<std::tuple<const PatchSpace*, const PatchSpace*, Brick>, FaceSpace> faces;
  /// Of a linear problem, by its parameters, and by the patch and its faces.
  Recollection<std::pair<Vector, std::vector<const void*>>, Leaf> leaves;
};

/// The patches, by the ranks that have their rules.
Share share_of(Budget& budget, const Spaces& spaces);

}  // namespace jetspan::detail::weak
