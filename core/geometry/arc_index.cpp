#include "core/geometry/arc_index.h"

namespace jetspan::detail {

ArcIndex::ArcIndex(std::span<const Arc> outline) : outline_(outline) {
  std::vector<BoxTree::Item> items;
  items.reserve(outline.size());
  for (const Arc& arc : outline) items.push_back({arc.bounds(), static_cast<int>(items.size())});
  tree_ = BoxTree(std::move(items));
}

std::vector<const Arc*> ArcIndex::touching(const Brick& box, const Vector2& tolerance) const {
  std::vector<const Arc*> found;
  for (const int k :
       tree_.touching({in_space(in_plane(box.lo) - tolerance), in_space(in_plane(box.hi) + tolerance)}))
    found.push_back(&outline_[k]);
  return found;
}

const Arc* ArcIndex::near(const Vector2& point, const Vector2& tolerance) const {
  for (const Arc* arc : touching({in_space(point), in_space(point)}, tolerance))
    if (arc->near(point, tolerance)) return arc;
  return nullptr;
}

std::vector<Chord> ArcIndex::chords(int along, double value, double nudge) const {
  struct Crossing {
    double position;
    bool enters;
    const Arc* arc;
  };
  const int across = 1 - along;
  std::vector<Crossing> crossings;
  const Vector3 foot = moved({}, across, value + nudge);
  tree_.visit({moved(foot, along, -INFINITY), moved(foot, along, INFINITY)}, [&](int k) {
    const Arc& arc = outline_[k];
    if (value + nudge >= arc.hi(across)) return;
    // Beside a tangent, rounding across the line would move the crossing by its square root.
    double snapped = value;
    for (const double end : {arc.lo(across), arc.hi(across)})
      if (std::abs(value - end) <= std::abs(nudge)) snapped = end;
    crossings.push_back({arc.where(across, snapped).point[along], arc.rises(across) == (along == 1), &arc});
  });
  std::sort(crossings.begin(), crossings.end(), [](const Crossing& a, const Crossing& b) {
    return a.position != b.position ? a.position < b.position : a.enters > b.enters;
  });

  std::vector<Chord> chords;
  int depth = 0;
  for (const auto& [position, enters, arc] : crossings) {
    depth += enters ? 1 : -1;
    if (enters && depth == 1) chords.push_back({{position, position}, arc, arc});
    if (!enters && depth == 0) {
      chords.back().interval.hi = position;
      chords.back().last = arc;
    }
  }
  return chords;
}

bool ArcIndex::encloses(const Vector2& point) const {
  int winding = 0;
  tree_.visit({{point[0], -INFINITY, 0}, in_space(point)}, [&](int k) {
    if (const Arc& arc = outline_[k]; point[0] < arc.hi(0) && arc.is_below(point))
      winding += arc.rises(0) ? 1 : -1;
  });
  return winding > 0;
}

}  // namespace jetspan::detail
