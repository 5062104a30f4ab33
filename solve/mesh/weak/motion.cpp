#include "solve/mesh/weak/motion.h"

#include <algorithm>
#include <cmath>

namespace jetspan::detail::weak {

Path Motion::from(double start) const {
  if (paths.empty()) return {start};
  const auto above = std::ranges::lower_bound(paths.begin() + 1, paths.end() - 1, start, {}, &Path::start);
  const Path &low = above[-1], &high = *above;
  const double share = (start - low.start) / (high.start - low.start);
  return {start, std::lerp(low.speed, high.speed, share),
          std::lerp(low.acceleration, high.acceleration, share)};
}

double Motion::stretch(Interval range, double time) const {
  return 1 + (from(range.hi).shift_at(time - origin) - from(range.lo).shift_at(time - origin)) /
                 (range.hi - range.lo);
}

}  // namespace jetspan::detail::weak
