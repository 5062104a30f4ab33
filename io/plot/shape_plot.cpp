#include "io/plot/shape_plot.h"

#include <fmt/format.h>

#include "core/geometry/brick.h"
#include "core/sampling.h"
#include "io/plot/encoding.h"
#include "io/plot/panel.h"
#include "io/plot/scene.h"
#include "io/plot/view.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

/// Okabe and Ito's, which people with any colour vision tell apart.
constexpr std::array<Color, 7> palette{{{213, 94, 0},
                                        {0, 114, 178},
                                        {0, 158, 115},
                                        {230, 159, 0},
                                        {204, 121, 167},
                                        {86, 180, 233},
                                        {240, 228, 66}}};
constexpr Color bare{190, 190, 190};
/// Points on all of a solid's boundary, and on all of a plane shape's.
constexpr double solid_points = 100'000, plane_points = 5000;

/// The conditions that hold at one place.
struct Layer {
  std::vector<std::string> texts;
  Color color{};
  std::vector<Locus> loci;
};

bool is_same(const Locus& a, const Locus& b) {
  return a.kind == b.kind && a.parts == b.parts && a.where == b.where && a.fixed == b.fixed;
}

/// The whole boundary comes first. Initial values have no place in space.
std::vector<Layer> layers_of(const Model& model) {
  std::vector<Layer> stated;
  for (const Condition& condition : model.conditions) {
    const Locus& locus = condition.locus;
    if (locus.kind == Locus::Kind::once ||
        (locus.kind == Locus::Kind::slice && std::ranges::none_of(locus.fixed, [&](Locus::Fixed fixed) {
           return is_spatial(model, fixed.axis);
         })))
      continue;
    if (stated.empty() || stated.back().texts[0] != condition.source.text)
      stated.push_back({{condition.source.text}});
    if (std::ranges::none_of(stated.back().loci, [&](const Locus& own) { return is_same(own, locus); }))
      stated.back().loci.push_back(locus);
  }
  std::vector<Layer> layers{
      {{"no condition"},
       bare,
       {Locus{.parts = model.domain.is_open() ? model.domain.part_names() : PartNames()}}}};
  for (Layer& layer : stated) {
    const auto same = std::find_if(layers.begin() + 1, layers.end(), [&](const Layer& other) {
      return std::ranges::equal(other.loci, layer.loci, is_same);
    });
    layer.color = palette[(layers.size() - 1) % palette.size()];
    same == layers.end() ? layers.push_back(layer) : same->texts.push_back(layer.texts[0]);
  }
  return layers;
}

/// About `total` points on all of the boundary, and as densely on a layer.
Points points_on(const Model& model, const Layer& layer, double total) {
  const double whole = locus_measure(model, {});
  Random random(1);
  Points points{model.dimension()};
  for (const Locus& locus : layer.loci) {
    const double share = whole > 0 ? std::min(1.0, locus_measure(model, locus) / whole) : 1;
    Points own =
        sample_locus(model, locus, std::max(50L, std::lround(share * total)), Sampling::halton, random);
    own.normals.resize(own.coordinates.size());
    points.append(own);
  }
  return points;
}

Vector3 along(std::span<const int> axes, const double* values) {
  Vector3 vector{};
  for (std::size_t k = 0; k < axes.size(); ++k) vector[k] = values[axes[k]];
  return vector;
}

Panel plane_panel(const Model& model, std::span<const int> axes, const std::vector<Layer>& layers) {
  const Box& bounds = model.domain.bounds();
  const auto axis_of = [&](std::size_t k) {
    return k < axes.size() ? Axis{model.coordinates[axes[k]],
                                  Scale::around(std::array{bounds.lo[axes[k]], bounds.hi[axes[k]]}, 0.04)}
                           : Axis{"", {-1, 1}};
  };
  Panel panel("", axis_of(0), axis_of(1), axes.size() == 2);
  for (const Layer& layer : layers) {
    const Points points = points_on(model, layer, plane_points);
    Polyline dots;
    for (Index i = 0; i < points.size(); ++i) dots.push_back(in_plane(along(axes, points[i].data())));
    panel.add_beads(dots, hex(layer.color));
  }
  return panel;
}

/// Each point is drawn as a small disk in the surface. Points are spread evenly in the bounds' own measure.
class SolidView {
 public:
  SolidView(const Model& model, std::span<const int> axes, bool from_behind)
      : axes_(axes), directions_(view_directions(3)) {
    for (Vector3& direction : directions_)
      if (from_behind) direction = {-direction[0], direction[1], -direction[2]};
    const Box& bounds = model.domain.bounds();
    const Brick brick{along(axes, bounds.lo.data()), along(axes, bounds.hi.data())};
    widths_ = brick.hi - brick.lo;
    radius_ = 1.5 * std::sqrt(locus_measure(model, {}) / solid_points);
    Brick image = Brick::nothing();
    for (unsigned corner = 0; corner < 8; ++corner) image.enclose(seen(brick.corner(corner)));
    x_.scale = Scale::around(std::array{image.lo[0], image.hi[0]}, 0.02);
    y_.scale = Scale::around(std::array{image.lo[1], image.hi[1]}, 0.02);
    const Panel frame("", x_, y_, true);
    size_ = {std::round(view_sharpness * frame.width()), std::round(view_sharpness * frame.height())};
    pixels_.resize(std::lround(size_[0] * size_[1]));
    for (std::size_t k = 0; k < 3; ++k) names_[k] = model.coordinates[axes[k]];
  }

  /// A later layer covers an earlier one in the same surface.
  void add(const Points& points, const Color& color) {
    ++layer_;
    for (Index i = 0; i < points.size(); ++i) {
      const Vector3 point = along(axes_, points[i].data()),
                    normal = along(axes_, &points.normals[i * points.dimension]);
      const bool is_loose = normal == Vector3{};  // Of a cut, an edge or a point.
      if (is_loose || seen(normal)[2] > 0)
        add_disk(point, is_loose ? Vector3{directions_[0][2], directions_[1][2], directions_[2][2]} : normal,
                 color);
    }
  }

  Panel panel(const std::string& title) const {
    std::vector<std::uint8_t> bytes;
    for (const Pixel& pixel : pixels_) bytes.insert(bytes.end(), pixel.color.begin(), pixel.color.end());
    Panel panel(title, x_, y_, true);
    panel.add_image(png_uri(bytes, static_cast<int>(size_[0]), static_cast<int>(size_[1])));
    for (std::size_t k = 0; k < 3; ++k) panel.add_compass_line(names_[k], 22 * in_plane(directions_[k]));
    return panel;
  }

 private:
  struct Pixel {
    Color color{255, 255, 255};
    double depth = -INFINITY;
  };

  Vector3 seen(const Vector3& vector) const {
    return vector[0] * directions_[0] + vector[1] * directions_[1] + vector[2] * directions_[2];
  }

  void add_disk(const Vector3& point, const Vector3& normal, Color color) {
    const Vector3 center = seen(point), facing = seen(normal);
    for (std::uint8_t& part : color)
      part = static_cast<std::uint8_t>(part * brightness({facing[0], -facing[1], facing[2]}));
    const double pixel = (x_.scale.hi - x_.scale.lo) / size_[0], reach = radius_ * std::ranges::max(widths_);
    const Vector2 middle{size_[0] * x_.scale.fraction(center[0]),
                         size_[1] * (1 - y_.scale.fraction(center[1]))};
    const auto range = [&](int k) {
      return std::array{std::max(0L, std::lround(middle[k] - reach / pixel)),
                        std::lround(std::min(size_[k], middle[k] + reach / pixel))};
    };
    for (long row = range(1)[0]; row < range(1)[1]; ++row)
      for (long column = range(0)[0]; column < range(0)[1]; ++column) {
        Vector3 offset{(static_cast<double>(column) + 0.5 - middle[0]) * pixel,
                       (middle[1] - static_cast<double>(row) - 0.5) * pixel};
        offset[2] = -dot(offset, facing) / facing[2];
        Vector3 share = times(directions_, offset);
        for (const int k : all_axes) share[k] /= widths_[k] * radius_;
        // The middle of a disk stands out, so that the nearest point decides where two overlap.
        const double depth =
            center[2] + offset[2] + reach * (0.3 * std::min(layer_, 2) - 0.1 * dot(share, share));
        if (Pixel& own = pixels_[row * std::lround(size_[0]) + column];
            dot(share, share) <= 1 && depth > own.depth)
          own = {color, depth};
      }
  }

  std::span<const int> axes_;
  std::array<Vector3, 3> directions_;
  std::array<std::string, 3> names_;
  Vector3 widths_{};
  double radius_ = 0;
  Axis x_, y_;
  Vector2 size_{};
  std::vector<Pixel> pixels_;
  int layer_ = 0;
};

}  // namespace

std::string shape_svg(const Model& model, const std::string& title) {
  std::vector<int> axes = axes_by_role(model);
  std::erase_if(axes, [&](int axis) { return !is_spatial(model, axis); });
  if (axes.empty() || axes.size() > 3)
    throw InputError(fmt::format("a picture of the domain needs one to three axes of space, and this has {}",
                                 axes.size()));
  const std::vector<Layer> layers = layers_of(model);
  std::vector<Panel> panels;
  if (axes.size() < 3) {
    panels.push_back(plane_panel(model, axes, layers));
  } else {
    std::array views{SolidView(model, axes, false), SolidView(model, axes, true)};
    for (const Layer& layer : layers) {
      const Points points = points_on(model, layer, solid_points);
      for (SolidView& view : views) view.add(points, layer.color);
    }
    panels = {views[0].panel("From above"), views[1].panel("From the opposite side")};
  }
  Key key;
  for (const Layer& layer : layers)
    for (const std::string& text : layer.texts) key.emplace_back(hex(layer.color), text);
  return figure_svg(title, "where the conditions hold", panels, key);
}

}  // namespace jetspan::detail
