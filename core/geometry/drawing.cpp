// Joins the strokes of a drawing into an outline.

#include "core/geometry/drawing.h"

#include <fmt/format.h>

#include <map>
#include <numbers>
#include <numeric>

#include "core/geometry/arc_index.h"
#include "core/geometry/clusters.h"
#include "core/geometry/primitive.h"
#include "core/geometry/trim.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

using std::numbers::pi;
using Kind = Stroke::Kind;

/// Ends within the first share of the size are one point. Those that are then still loose meet the nearest
/// other within the second, as after a file has been rounded to four or five digits.
constexpr double same_share = 1e-11, gap_share = 1e-4;

Interval range_of(const Stroke& stroke) {
  return stroke.kind == Kind::arc ? Interval{stroke.numbers[0], stroke.numbers[1]} : Interval{0, 1};
}

std::array<double, 4> state_of(const Stroke& stroke, double s) {
  const std::vector<Vector2>& p = stroke.points;
  Vector2 point{}, velocity{};
  if (stroke.kind == Kind::line) {
    point = {std::lerp(p[0][0], p[1][0], s), std::lerp(p[0][1], p[1][1], s)};
    velocity = p[1] - p[0];
  } else if (stroke.kind == Kind::arc) {
    point = p[0] + (std::cos(s) * (p[1] - p[0]) + std::sin(s) * (p[2] - p[0]));
    velocity = std::cos(s) * (p[2] - p[0]) - std::sin(s) * (p[1] - p[0]);
  } else {  // De Casteljau's scheme, in homogeneous coordinates about the first point.
    std::array<Vector3, max_spline_degree + 1> row;
    for (std::size_t k = 0; k < p.size(); ++k)
      row[k] = stroke.numbers[k] * moved(in_space(p[k] - p[0]), 2, 1);
    for (std::size_t size = p.size() - 1; size > 1; --size)
      for (std::size_t k = 0; k < size; ++k) row[k] = (1 - s) * row[k] + s * row[k + 1];
    const Vector3 value = (1 - s) * row[0] + s * row[1],
                  slope = static_cast<double>(p.size() - 1) * (row[1] - row[0]);
    const Vector2 offset = 1 / value[2] * in_plane(value);
    point = s == 1 ? p.back() : p[0] + offset;
    velocity = 1 / value[2] * (in_plane(slope) - slope[2] * offset);
  }
  return {point[0], point[1], velocity[0], velocity[1]};
}

/// At a share of its range.
Vector2 point_of(const Stroke& stroke, double share) {
  const auto state = state_of(stroke, std::lerp(range_of(stroke).lo, range_of(stroke).hi, share));
  return {state[0], state[1]};
}

/// The same arc, running anticlockwise as its parameter grows, which tells the arc of a circle.
void turn_left(Stroke& stroke) {
  std::vector<Vector2>& p = stroke.points;
  if (stroke.kind != Kind::arc || wedge(p[1] - p[0], p[2] - p[0]) >= 0) return;
  p[2] = p[0] - (p[2] - p[0]);
  stroke.numbers = {-stroke.numbers[0], -stroke.numbers[1]};
}

/// Moves its ends. An arc is turned and scaled as a whole, so that a circle stays one.
void fit_ends(Stroke& stroke, const Vector2& from, const Vector2& to, double rounding) {
  if (stroke.kind != Kind::arc) {
    stroke.points.front() = from;
    stroke.points.back() = to;
    return;
  }
  const Vector2 start = point_of(stroke, 0), chord = point_of(stroke, 1) - start;
  if (distance(start, from) + distance(start + chord, to) <= rounding) return;
  const double square = dot(in_space(chord), in_space(chord));
  const double cosine = dot(in_space(chord), in_space(to - from)) / square,
               sine = wedge(chord, to - from) / square;
  for (Vector2& point : stroke.points) {
    const Vector2 offset = point - start;
    point = from + cosine * offset + sine * Vector2{-offset[1], offset[0]};
  }
}

class Assembler {
 public:
  Assembler(const std::string& name, const Drawing& drawing) {
    name_parts(name, drawing);
    Brick bounds = Brick::nothing();
    for (const Stroke& stroke : drawing.strokes) {
      for (const Vector2& point : stroke.points) require_coordinates(point, "a point of the drawing");
      require_coordinates(stroke.numbers, "an angle or a weight");
      if (stroke.kind == Kind::bezier &&
          !(std::ranges::min(stroke.numbers) > 1e-9 * std::ranges::max(stroke.numbers)))
        throw InputError(
            fmt::format("the weights of a spline{} must be positive, and of like size", source_of(stroke)));
      for (const double share : {0.0, 0.25, 0.5, 1.0}) bounds.enclose(in_space(point_of(stroke, share)));
    }
    size_ = std::max(bounds.width(0), bounds.width(1));
    rounding_ = std::max(bounds.rounding(0), bounds.rounding(1));
    same_ = same_share * size_ + rounding_;
    for (const Stroke& stroke : drawing.strokes) add(stroke);
    if (strokes_.empty() || !(size_ > 1e3 * rounding_)) throw InputError("the drawing has no outline");
  }

  Outline run() {
    ends_.resize(2 * strokes_.size());
    std::iota(ends_.begin(), ends_.end(), 0);
    gather(std::vector(ends_), same_);
    drop_repeats();
    std::vector<int> loose;
    for (const std::vector<int>& members : vertices())
      if (members.size() == 1) loose.push_back(members[0]);
    gather(loose, gap_share * size_);
    drop_repeats();
    link();
    for (int first = 0; first < std::ssize(strokes_); ++first)
      if (is_left_[first]) follow(first);
    if (outline_.empty()) throw InputError("the drawing has no outline");
    const ArcIndex index(outline_);
    refuse_crossings(index);
    return oriented(index);
  }

 private:
  static std::string source_of(const Stroke& stroke) {
    return stroke.line > 0 ? fmt::format(" (line {})", stroke.line) : "";
  }
  static std::string text_of(const Vector2& point) {
    return fmt::format("({:.7g}, {:.7g})", point[0], point[1]);
  }
  std::string describe(int k) const {
    const Stroke& stroke = strokes_[k];
    const std::vector<std::string>& label = labels_[stroke.label];
    return fmt::format("{}{}{}",
                       stroke.kind == Kind::line  ? "a line"
                       : stroke.kind == Kind::arc ? "an arc"
                                                  : "a spline",
                       label.empty() ? "" : " of '" + label.back() + "'", source_of(stroke));
  }

  void name_parts(const std::string& name, const Drawing& drawing) {
    labels_ = drawing.labels;
    std::vector<bool> is_used(labels_.size());
    for (const Stroke& stroke : drawing.strokes) is_used[stroke.label] = true;
    std::map<std::string, int> counts;
    for (std::size_t k = 0; k < labels_.size(); ++k) {
      PartNames& parts = parts_.emplace_back(1, name);
      for (const std::string& part : labels_[k]) parts.push_back(name + "." + part);
      for (const std::string& part : parts) counts[part] += is_used[k] ? 1 : 0;
    }
    for (PartNames& parts : parts_)
      if (counts[parts.back()] > 1) add_own_name(parts);
  }

  bool is_straight(const Stroke& stroke) const {
    const Vector2 &first = stroke.points.front(), chord = stroke.points.back() - first;
    return chord != Vector2{} && std::ranges::all_of(stroke.points, [&](const Vector2& point) {
             return std::abs(wedge(chord, point - first)) <= rounding_ * distance(chord, {});
           });
  }

  /// An arc that turns far is halved, so that its ends tell where it is.
  void add(Stroke stroke) {
    if (stroke.kind == Kind::bezier && is_straight(stroke))
      stroke = {Kind::line, {stroke.points.front(), stroke.points.back()}, {}, stroke.label, stroke.line};
    turn_left(stroke);
    if (stroke.kind == Kind::arc && std::abs(range_of(stroke).width()) > 2.001 * pi)
      throw InputError(fmt::format("an arc{} runs round more than once", source_of(stroke)));
    if (std::max(distance(point_of(stroke, 0), point_of(stroke, 0.4)),
                 distance(point_of(stroke, 0), point_of(stroke, 1))) <= same_)
      return;
    if (stroke.kind == Kind::arc && std::abs(range_of(stroke).width()) > 1.001 * pi) {
      strokes_.push_back(stroke);
      strokes_.back().numbers[1] = stroke.numbers[0] = std::midpoint(stroke.numbers[0], stroke.numbers[1]);
    }
    strokes_.push_back(std::move(stroke));
    is_left_.resize(strokes_.size(), true);
  }

  /// End 2k is the start of stroke k, and 2k + 1 its finish.
  Vector2 position(int end) const { return point_of(strokes_[end / 2], end % 2); }

  /// Gives those ends that are within reach of each other the same vertex.
  void gather(const std::vector<int>& ends, double reach) {
    std::vector<BoxTree::Item> items;
    items.reserve(ends.size());
    for (const int end : ends) items.push_back({{in_space(position(end)), in_space(position(end))}, end});
    visit_clusters(items, ends_.size(), reach, [&](int first, int end) { ends_[end] = ends_[first]; });
  }

  /// Drops the strokes that repeat another, and those that are shorter than a gap and have closed up.
  void drop_repeats() {
    const auto key_of = [&](int k) -> std::pair<int, int> {
      return std::minmax(ends_[2 * k], ends_[2 * k + 1]);
    };
    std::vector<std::vector<int>> known(ends_.size());  // By the lower vertex.
    std::vector<int> closed_up;
    for (int k = 0; k < std::ssize(strokes_); ++k) {
      if (!is_left_[k]) continue;
      const std::pair<int, int> key = key_of(k);
      const Vector2 middle = point_of(strokes_[k], 0.5);
      const double extent = distance(position(2 * k), middle), gap = gap_share * size_;
      const auto is_repeated = [&](int other) {
        return key_of(other) == key &&
               distance(middle, point_of(strokes_[other], 0.5)) <= std::min(gap, extent / 20);
      };
      const bool has_closed =
          key.first == key.second && extent <= gap && distance(position(2 * k), position(2 * k + 1)) > same_;
      if (has_closed) closed_up.push_back(k);
      is_left_[k] = !has_closed && std::ranges::none_of(known[key.first], is_repeated);
      if (!is_left_[k]) continue;
      if (known[key.first].size() > 2) refuse_fork(2 * k + (ends_[2 * k] == key.first ? 0 : 1));
      known[key.first].push_back(k);
    }
    std::vector<bool> is_used(ends_.size());
    for (std::size_t end = 0; end < ends_.size(); ++end)
      is_used[ends_[end]] = is_used[ends_[end]] || is_left_[end / 2];
    for (const int k : closed_up)
      if (!is_used[ends_[2 * k]])
        throw InputError(
            fmt::format("{} at {} belongs to no closed outline, and is too small to be joined to one",
                        describe(k), text_of(position(2 * k))));
  }

  /// The ends at each.
  using Vertices = std::vector<std::vector<int>>;
  Vertices vertices() const {
    Vertices all(ends_.size());
    for (int end = 0; end < std::ssize(ends_); ++end)
      if (is_left_[end / 2]) all[ends_[end]].push_back(end);
    std::erase(all, std::vector<int>());
    return all;
  }

  [[noreturn]] void refuse_fork(int end) const {
    throw InputError(
        fmt::format("more than two lines meet at {}, among them {}; outlines must not branch or touch",
                    text_of(position(end)), describe(end / 2)));
  }

  /// Pairs the ends, and moves each pair to one point. A line along an axis stays so, and else an arc stays.
  void link() {
    const Vertices all = vertices();
    partners_.resize(ends_.size());
    points_.resize(ends_.size());
    for (const std::vector<int>& members : all)
      if (members.size() > 2) refuse_fork(members.back());
    for (const std::vector<int>& members : all) {
      if (members.size() == 1) refuse_gap(members[0], all);
      for (const int axis : {0, 1}) {
        const int leader = std::ranges::max(members, {}, [&](int end) {
          const Stroke& stroke = strokes_[end / 2];
          return stroke.kind == Kind::line && stroke.points[0][axis] == stroke.points[1][axis] ? 2
                 : stroke.kind == Kind::arc                                                    ? 1
                                                                                               : 0;
        });
        points_[members[0]][axis] = points_[members[1]][axis] = position(leader)[axis];
      }
      partners_[members[0]] = members[1];
      partners_[members[1]] = members[0];
    }
  }

  [[noreturn]] void refuse_gap(int end, const Vertices& all) const {
    double least = INFINITY;
    for (const std::vector<int>& members : all)
      if (members.size() == 1 && members[0] != end)
        least = std::min(least, distance(position(end), position(members[0])));
    throw InputError(
        fmt::format("the outline has a gap: {} ends at {}, and the nearest loose end is {:.3g} away",
                    describe(end / 2), text_of(position(end)), least));
  }

  /// If a stroke is an arc of the same ellipse as another, the angle by which the other's parameter is ahead.
  std::optional<double> phase_between(const Stroke& own, const Stroke& other) const {
    if (own.kind != Kind::arc || other.kind != Kind::arc ||
        distance(own.points[0], other.points[0]) > rounding_)
      return std::nullopt;
    const Vector2 a = other.points[1] - other.points[0], b = other.points[2] - other.points[0],
                  start = own.points[1] - own.points[0];
    const double phase = std::atan2(wedge(a, start), wedge(start, b));
    for (const int k : {0, 1})
      if (const auto state = state_of(other, phase + k * pi / 2);
          distance({state[0], state[1]}, own.points[1 + k]) > rounding_)
        return std::nullopt;
    return phase;
  }

  /// Appends the loop that a stroke is on.
  void follow(int first) {
    std::shared_ptr<const CurveFunction> path;
    const Stroke* of_path = nullptr;
    for (int end = 2 * first; is_left_[end / 2]; end = partners_[end ^ 1]) {
      const int k = end / 2;
      Stroke& stroke = strokes_[k];
      is_left_[k] = false;
      fit_ends(stroke, points_[2 * k], points_[2 * k + 1], rounding_);
      const std::size_t before = outline_.size();
      if (stroke.kind == Kind::line) {
        outline_.push_back(Arc::segment(points_[end], points_[end ^ 1]));
      } else {
        const std::optional<double> phase =
            of_path != nullptr ? phase_between(stroke, *of_path) : std::nullopt;
        if (!phase) {
          path = std::make_shared<const CurveFunction>([stroke](double s) { return state_of(stroke, s); });
          of_path = &stroke;
        }
        const auto knot = [&](int at) {
          return Knot{phase.value_or(0) + (at % 2 == 0 ? range_of(stroke).lo : range_of(stroke).hi),
                      points_[at]};
        };
        add_monotone_arcs(path, knot(end), knot(end ^ 1), 8 * static_cast<int>(stroke.points.size()),
                          outline_);
      }
      for (std::size_t i = before; i < outline_.size(); ++i) outline_[i].parts = parts_[stroke.label];
      owners_.resize(outline_.size(), k);
      loops_.resize(strokes_.size());
      loops_[k] = first;
    }
  }

  int owner_of(const Arc& arc) const { return owners_[&arc - outline_.data()]; }

  // Strokes that join at a tangent may cross beside their common end, by as much as they were moved.
  void refuse_crossings(const ArcIndex& index) const {
    for (const Arc& arc : outline_)
      for (const Arc* other : index.touching(arc.bounds(), {rounding_, rounding_})) {
        const bool leads = arc.to().point == other->from().point,
                   follows = arc.from().point == other->to().point;
        if (other <= &arc) continue;
        for (const Vector2& point : meeting_points(arc, *other, {rounding_, rounding_})) {
          const double reach = arc.straight() && other->straight() ? same_ : gap_share * size_;
          if ((leads && distance(point, arc.to().point) <= reach) ||
              (follows && distance(point, arc.from().point) <= reach))
            continue;
          throw InputError(fmt::format("the outline crosses or touches itself at {}, where {} meets {}",
                                       text_of(point), describe(owner_of(arc)), describe(owner_of(*other))));
        }
      }
  }

  /// A loop is a hole if a line from it crosses the others an odd number of times.
  Outline oriented(const ArcIndex& index) const {
    Outline result;
    result.reserve(outline_.size());
    for (std::size_t first = 0, end = 0; first < outline_.size(); first = end) {
      while (end < outline_.size() && loops_[owners_[end]] == loops_[owners_[first]]) ++end;
      const std::span<const Arc> loop = std::span(outline_).subspan(first, end - first);
      const Vector2 point = loop[0].from().point;
      bool is_hole = false;
      for (const Arc* other : index.touching({{point[0], -INFINITY, 0}, in_space(point)}))
        if (loops_[owner_of(*other)] != loops_[owners_[first]] && point[0] < other->hi(0) &&
            other->is_below(point))
          is_hole = !is_hole;
      const bool stays = (moment_of(loop, 0) > 0) != is_hole;
      for (const Arc& arc : loop) result.push_back(stays ? arc : arc.between(arc.to(), arc.from()));
    }
    return result;
  }

  std::vector<std::vector<std::string>> labels_;
  std::vector<PartNames> parts_;  ///< By label.
  double size_ = 0, rounding_ = 0, same_ = 0;
  std::vector<Stroke> strokes_;
  std::vector<bool> is_left_;         ///< By stroke: neither dropped nor drawn yet,
  std::vector<int> loops_;            ///< and the first stroke of its loop.
  std::vector<int> ends_, partners_;  ///< By end: its vertex, the other end there,
  std::vector<Vector2> points_;       ///< and where the two meet.
  Outline outline_;
  std::vector<int> owners_;  ///< The stroke of each arc.
};

}  // namespace

Stroke Stroke::bend(const Vector2& from, const Vector2& to, double angle) {
  // The centre of a flatter arc is so far away that its points would lose more to rounding than it bulges.
  if (std::abs(angle) < 1e-7) return segment(from, to);
  const Vector2 half = 0.5 * (to - from);
  const Vector2 center = from + half + std::tan((pi - angle) / 2) * Vector2{-half[1], half[0]},
                first = from - center;
  return ellipse(center, first, {-first[1], first[0]}, 0, angle);
}

ShapePtr drawing_shape(std::string name, const Drawing& drawing) {
  Outline outline = Assembler(name, drawing).run();
  return basic_shape(std::move(name), std::move(outline));
}

}  // namespace jetspan::detail
