#include "solve/adapt/weak/distances.h"

namespace jetspan::detail::weak {

std::vector<ErrorEstimate::Part> add_patches(const System& system, std::span<const double> scales,
                                             ErrorEstimate& estimate,
                                             const std::function<void(int patch, Distances&)>& measure) {
  const std::vector<Distances> all = system.collect([&](int id) {
    Distances own(estimate.moments().size());
    measure(id, own);
    return own;
  });
  std::vector<ErrorEstimate::Part> parts;
  for (const Distances& own : all) {
    ErrorEstimate::Part& part = parts.emplace_back(ErrorEstimate::Part{.volume = own[0].moments.weight});
    for (Index i = 0; i < std::ssize(own); ++i) {
      estimate.add(i, own[i].moments, own[i].squares, scales.empty() ? 0 : scales[i]);
      part.squares.push_back(own[i].squares);
    }
  }
  return parts;
}

}  // namespace jetspan::detail::weak
