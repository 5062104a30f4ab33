#include "io/shapes/pen.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace jetspan::detail {

void Pen::start(int line, const Setting& setting) {
  line_ = line;
  if (setting.depth > max_drawing_nesting)
    refuse(fmt::format("this is nested more than {} deep, which is the limit, or contains itself",
                       max_drawing_nesting));
  if (++started_ > 2 * max_strokes)
    refuse(fmt::format("the drawing has more than {} elements, which is the limit", 2 * max_strokes));
}

void Pen::draw(Stroke stroke, const Setting& setting) {
  if (std::ssize(drawing_.strokes) == max_strokes)
    refuse(fmt::format("the drawing has more than {} lines and arcs, which is the limit", max_strokes));
  const auto [entry, is_new] = labels_.try_emplace(setting.parts, labels_.size());
  if (is_new) drawing_.labels.push_back(setting.parts);
  if (std::ssize(labels_) > max_parts)
    refuse(fmt::format("the drawing has more than {} names, which is the limit", max_parts));
  for (Vector2& point : stroke.points) point = setting.map(point);
  stroke.label = entry->second;
  stroke.line = line_;
  drawing_.strokes.push_back(std::move(stroke));
}

DrawingFile Pen::finish(std::string units) {
  constexpr std::size_t most_kinds = 12;
  std::vector<std::string> kinds;
  for (const auto& [kind, count] : ignored_)
    if (kinds.size() < most_kinds) kinds.push_back(fmt::format("{} {}", count, kind));
  return {std::move(drawing_), std::move(units), fmt::format("{}", fmt::join(kinds, ", "))};
}

}  // namespace jetspan::detail
