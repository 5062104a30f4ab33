// A triangle mesh as one surface. A rule follows its edges where a cell has few of them. Where it has many,
// the rule follows only the sharp ones and those at which the surface turns back, and takes the rest for a
// curve.

#include <numeric>

#include "core/cut/shell_surfaces.h"
#include "core/geometry/mesh_shell.h"

namespace jetspan::detail {
namespace {

/// Facets that meet at less than these angles are in one plane: to rounding, and to the rounding of a file.
constexpr double least_angle = 1e-10, file_angle = 1e-4;
/// A rule follows the edges above the first of these angles at which it stays within so many times its
/// pieces. Coarse facets make a poor curve, and so are worth more.
struct Tier {
  double angle, allowance;
};
constexpr std::array<Tier, 4> tiers{{{least_angle, 1}, {file_angle, 1}, {0.08, 8}, {sharp_angle, 8}}};
/// A rule that follows only the sharp edges has at most so many stops.
constexpr std::size_t most_stops = 256;
/// Lines carry the facets whose normals have at least this along them.
constexpr double least_cosine = 0.3;
/// A facet whose normal has less than this along the lines is parallel to them.
constexpr double parallel = 1e-5;

struct Edge {
  Segment segment;
  double angle = 0;
  bool turns_back = false;  ///< As seen along the lines.
};

/// The ends of some lines, as seen in the plane of two axes, but for those at which one line merely goes on
/// as another, with a turn below `least_turn`.
std::vector<Vector3> stops_of(const std::vector<Segment>& lines, const Brick& brick, int outer, int middle,
                              double least_turn) {
  struct End {
    std::array<long long, 3> key;
    Vector3 point;
    Vector2 heading;
  };
  const double grain = 1e-9 * brick.width(brick.widest_axis());
  std::vector<End> ends;
  for (const Segment& line : lines)
    for (const int k : {0, 1}) {
      const Vector3 place = 1 / grain * (line[k] - brick.lo), heading = line[1 - k] - line[k];
      ends.push_back({{std::llround(place[0]), std::llround(place[1]), std::llround(place[2])},
                      line[k],
                      {heading[outer], heading[middle]}});
    }
  std::sort(ends.begin(), ends.end(), [](const End& a, const End& b) { return a.key < b.key; });
  std::vector<Vector3> stops;
  for (std::size_t first = 0, end = 0; first < ends.size(); first = end) {
    while (end < ends.size() && ends[end].key == ends[first].key) ++end;
    const Vector2 &a = ends[first].heading, &b = ends[end - 1].heading;
    const bool goes_on =
        end - first == 2 && a[0] * b[0] < 0 && std::abs(turn_between(-1 * a, b)) < least_turn;
    if (!goes_on && brick.is_divided_by({outer, ends[first].point[outer]}, grain))
      stops.push_back(ends[first].point);
  }
  return stops;
}

/// Keeps the stops that are further than `gap` from the one before.
void thin_out(std::vector<Vector3>& stops, int axis, double gap) {
  std::ranges::sort(stops, {}, [axis](const Vector3& stop) { return stop[axis]; });
  std::size_t count = 0;
  for (const Vector3& stop : stops)
    if (count == 0 || stop[axis] - stops[count - 1][axis] > gap) stops[count++] = stop;
  stops.resize(count);
}

class MeshSurface final : public Surface {
 public:
  explicit MeshSurface(const MeshShell& shell) : shell_(shell) {
    axes = 7;
    bounds = core = shell.bounds;
    rounding = std::max({bounds.rounding(0), bounds.rounding(1), bounds.rounding(2)});
  }

  bool may_cross(const Brick& brick) const override {
    const Brick inner = interior(brick);
    // A flat face within a flat brick divides it only where its groups meet.
    const auto may_divide = [&](const Brick& box) {
      return box.touches(inner) && (shell_.faces.size() > 1 || (box.free_axes() | brick.free_axes()) == 7);
    };
    return brick.free_axes() != 0 &&
           shell_.search(may_divide, [&](int k) { return shell_.facet(k).reach(inner).has_value(); });
  }

  void add_crossings(const Vector3& point, int axis, Interval range,
                     std::vector<double>& places) const override {
    shell_.visit_crossings(point, axis, {range.lo + rounding / 2, range.hi - rounding / 2},
                           [&](int /*facet*/, double position) { places.push_back(position); });
  }

  bool is_above(const Vector3& point) const override { return !shell_.holds(point); }
  Vector3 normal(const Vector3& point) const override { return shell_.normal(shell_.nearest(point)); }
  std::optional<Plane> knot(const Brick& /*brick*/) const override { return std::nullopt; }

  // Its creases stand in for this in a sweep. What is left is whether the lines of one axis can carry all of
  // it.
  bool is_monotone(const Brick& brick) const override {
    const Brick inner = interior(brick);
    const Vector3 middle = normal(brick.center());
    const int axis = steepest_axis(middle);
    return !shell_.search([&](const Brick& box) { return box.touches(inner); },
                          [&](int k) {
                            return shell_.normal(k)[axis] * std::copysign(1.0, middle[axis]) < least_cosine &&
                                   shell_.facet(k).reach(inner);
                          });
  }

  const PartNames& parts_at(const Vector3& point) const override {
    return shell_.faces[shell_.faces.size() == 1 ? 0 : shell_.face_of(shell_.nearest(point))].parts;
  }

  std::optional<Creases> creases(const Brick& brick, std::span<const int> order,
                                 double most_pieces) const override {
    std::vector<Edge> edges;
    const std::vector<Segment> rims =
        order.size() == 3 ? solid_rims(brick, order[2], edges) : section(brick, 3 - order[0] - order[1]);
    const int outer = order[0];
    Creases found{.is_complete = true};
    std::optional<std::size_t> exact_stops;
    for (const auto [least, allowance] : tiers) {
      const bool leaves_out = std::ranges::any_of(edges, [least = least](const Edge& edge) {
        return file_angle < edge.angle && edge.angle <= least;
      });
      found.lines = rims;
      for (const Edge& edge : edges)
        if (edge.angle > least || (leaves_out && edge.turns_back)) found.lines.push_back(edge.segment);
      double pieces = 1;  // Of a slice.
      for (const auto& [from, to] : found.lines)
        pieces += std::abs(to[outer] - from[outer]) / brick.width(outer);
      if (least < sharp_angle && pieces > tiers.back().allowance * most_pieces) continue;
      found.stops = stops_of(found.lines, brick, outer, order[1], least);
      thin_out(found.stops, outer, rounding);
      if (least <= file_angle) exact_stops = found.stops.size();
      found.is_rough = leaves_out || exact_stops != found.stops.size();
      if (pieces * static_cast<double>(found.stops.size() + 1) <= allowance * most_pieces) return found;
    }
    if (found.stops.size() <= most_stops) return found;
    thin_out(found.stops, outer, brick.width(outer) / most_stops);
    found.is_rough = true;
    return found;
  }

  // Each sheet of facets that hang together within a brick cuts it in two.
  Sides sides_in(const Brick& brick) const override {
    const Brick inner = interior(brick);
    std::vector<int> facets;
    shell_.search([&](const Brick& box) { return box.touches(inner); },
                  [&](int k) {
                    if (shell_.facet(k).reach(inner)) facets.push_back(k);
                    return false;
                  });
    std::sort(facets.begin(), facets.end());
    Vector3 center{};
    for (const int axis : all_axes)
      center[axis] = std::lerp(brick.lo[axis], brick.hi[axis], Vector3{0.48731, 0.52913, 0.46177}[axis]);
    std::vector<std::uint64_t> marks = mark_sheets(facets, inner);
    return [this, inner, center, facets = std::move(facets), marks = std::move(marks)](const Vector3& point) {
      const Segment path{center, inner.nearest(point)};
      const Vector3 step = path[1] - path[0], rate{1 / step[0], 1 / step[1], 1 / step[2]};
      const auto is_met = [&](const Brick& box) {
        Interval share{0, 1};
        for (const int axis : all_axes) {
          const double a = (box.lo[axis] - center[axis]) * rate[axis],
                       b = (box.hi[axis] - center[axis]) * rate[axis];
          share = {std::max(share.lo, std::min(a, b)), std::min(share.hi, std::max(a, b))};
        }
        return share.lo <= share.hi + 1e-15;
      };
      std::uint64_t label = 0;
      shell_.search(is_met, [&](int k) {
        if (shell_.height(k, path[0]) * shell_.height(k, path[1]) < 0 &&
            shell_.facet(k).is_pierced_by(path, 0))
          if (const auto found = std::ranges::lower_bound(facets, k); found != facets.end() && *found == k)
            label ^= marks[found - facets.begin()];
        return false;
      });
      return label;
    };
  }

 private:
  /// Without its faces, and thickened where it is flat.
  Brick interior(const Brick& brick) const {
    Brick inner = brick;
    for (const int axis : all_axes) {
      const double inset = brick.flat(axis) ? -rounding : std::min(rounding, brick.width(axis) / 4);
      inner.lo[axis] += inset;
      inner.hi[axis] -= inset;
    }
    return inner;
  }

  /// An odd number for each facet, the same all over a sheet.
  std::vector<std::uint64_t> mark_sheets(const std::vector<int>& facets, const Brick& brick) const {
    std::vector<std::uint64_t> marks(facets.size());
    std::uint64_t mark = 1;
    for (std::size_t first = 0; first < facets.size(); ++first) {
      if (marks[first] != 0) continue;
      marks[first] = mark = (mark * 0x9E3779B97F4A7C15ULL ^ mark >> 29U) | 1U;
      for (std::vector<int> pending{facets[first]}; !pending.empty();) {
        const int k = pending.back();
        pending.pop_back();
        for (int side = 0; side < 3; ++side) {
          const int other = shell_.mesh().neighbour(k, side);
          const auto found = std::ranges::lower_bound(facets, other);
          const bool is_new = found != facets.end() && *found == other && marks[found - facets.begin()] == 0;
          if ((!is_new && other != TriangleMesh::none) || !clipped(shell_.facet(k).side(side), brick))
            continue;
          // Where bodies touch along an edge, a sheet alone does not cut the brick.
          if (other == TriangleMesh::none) return std::vector<std::uint64_t>(facets.size(), 1);
          marks[found - facets.begin()] = mark;
          pending.push_back(other);
        }
      }
    }
    return marks;
  }

  double angle_at(int facet, int other) const {
    if (other == TriangleMesh::none || shell_.face_of(facet) != shell_.face_of(other)) return INFINITY;
    return length(shell_.normal(facet) - shell_.normal(other));
  }

  void add_clipped(const std::optional<Segment>& segment, const Brick& brick,
                   std::vector<Segment>& lines) const {
    if (const auto own = segment ? clipped(*segment, brick) : std::nullopt;
        own && length((*own)[1] - (*own)[0]) > rounding)
      lines.push_back({std::min((*own)[0], (*own)[1]), std::max((*own)[0], (*own)[1])});
  }

  /// Where the surface leaves a solid brick through the ends of its lines, and the edges within it.
  std::vector<Segment> solid_rims(const Brick& brick, int along, std::vector<Edge>& edges) const {
    const Brick inner = interior(brick);
    const auto facing = [&](int k) {
      return std::clamp(std::trunc(shell_.normal(k)[along] / parallel), -1.0, 1.0);
    };
    std::vector<Segment> rims;
    shell_.search(
        [&](const Brick& box) { return box.touches(inner); },
        [&](int k) {
          const Facet facet = shell_.facet(k);
          for (const double end : {brick.lo[along], brick.hi[along]})
            add_clipped(facet.section({along, end}, rounding), brick, rims);
          for (int side = 0; side < 3; ++side) {
            const int other = shell_.mesh().neighbour(k, side);
            const double angle = other < k ? angle_at(k, other) : 0;
            if (angle <= least_angle) continue;
            if (const auto own = clipped(facet.side(side), brick);
                own && inner.contains(0.5 * ((*own)[0] + (*own)[1])))
              edges.push_back({*own, angle, other != TriangleMesh::none && facing(k) != facing(other)});
          }
          return false;
        });
    return rims;
  }

  /// Where the surface meets a face, from either side, and where its groups meet within it.
  std::vector<Segment> section(const Brick& face, int axis) const {
    const Brick inner = interior(face);
    const Plane plane{axis, face.lo[axis]};
    std::vector<Segment> lines;
    shell_.search(
        [&](const Brick& box) { return box.touches(inner) && (shell_.faces.size() > 1 || !box.flat(axis)); },
        [&](int k) {
          const Facet facet = shell_.facet(k);
          add_clipped(facet.section(plane, rounding), face, lines);
          for (int side = 0; side < 3 && facet.bounds().flat(axis); ++side)
            if (const auto [a, b] = facet.side(side);
                std::isinf(angle_at(k, shell_.mesh().neighbour(k, side))))
              add_clipped(Segment{moved(a, axis, plane.position), moved(b, axis, plane.position)}, face,
                          lines);
          return false;
        });
    std::sort(lines.begin(), lines.end());
    lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
    return lines;
  }

  const MeshShell& shell_;
};

}  // namespace

std::unique_ptr<Surface> mesh_surface(const MeshShell& shell) { return std::make_unique<MeshSurface>(shell); }

}  // namespace jetspan::detail
