#include "io/plot/surface.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/plot/mesh.h"
#include "io/plot/raster.h"
#include "io/plot/view.h"

namespace jetspan::detail {
namespace {

/// The largest shift is drawn as about this share of the shape's size.
constexpr double visible_shift = 0.12;

/// What a pixel shows.
struct Hit {
  Index triangle = -1;
  Vector3 weights{}, normal{};
  double depth = -INFINITY;
};

/// `corners` are in pixels from the top left.
void draw(const std::array<Vector3, 3>& corners, Index triangle, Index width, std::vector<Hit>& hits) {
  const auto& [a, b, c] = corners;
  const Vector3 u = b - a, v = c - a;
  Vector3 normal = cross(u, v);
  const double area = normal[2], size = std::copysign(length(normal), area);
  if (!std::isnormal(area)) return;
  for (double& part : normal) part /= size;
  const auto [left, right] = std::minmax({a[0], b[0], c[0]});
  const auto [top, bottom] = std::minmax({a[1], b[1], c[1]});
  for (Index row = std::max(0L, std::lround(top));
       row < std::min(std::ssize(hits) / width, std::lround(bottom)); ++row)
    for (Index column = std::max(0L, std::lround(left)); column < std::min(width, std::lround(right));
         ++column) {
      const double x = static_cast<double>(column) + 0.5 - a[0], y = static_cast<double>(row) + 0.5 - a[1];
      const double s = (x * v[1] - y * v[0]) / area, t = (y * u[0] - x * u[1]) / area,
                   depth = a[2] + s * u[2] + t * v[2];
      if (Hit& hit = hits[row * width + column]; std::min({s, t, 1 - s - t}) > -1e-9 && depth > hit.depth)
        hit = {triangle, {1 - s - t, s, t}, normal, depth};
    }
}

/// Darker where a face turns from the lamp, and along outlines.
std::vector<double> light_of(const std::vector<Hit>& hits, Index width, bool is_solid) {
  std::vector<double> light(hits.size(), NAN);
  for (Index i = 0; i < std::ssize(hits); ++i) {
    if (hits[i].triangle < 0) continue;
    light[i] = is_solid ? brightness(hits[i].normal) : 1;
    for (const Index next : {i - 1, i + 1, i - width, i + width})
      if (next < 0 || next >= std::ssize(hits) || hits[i].depth - hits[next].depth > 12) light[i] = 0.35;
  }
  return light;
}

}  // namespace

std::vector<Panel> surface_maps(const Scene& scene, const Section& section, std::size_t mode) {
  const Model& model = scene.model;
  const bool is_solid = section.axes.size() == 3;
  double size = 0;
  for (const int axis : section.axes) size = std::max(size, model.domain.bounds().width(axis));
  std::vector<std::vector<double>> lines;
  for (const int axis : section.axes) {
    const int count =
        static_cast<int>((is_solid ? 64 : 200) * std::max(0.25, model.domain.bounds().width(axis) / size));
    lines.push_back(grid_lines(scene, section, axis, count, 2, 3 * count / 2));
  }
  const Skin skin = skin_of(fitted_mesh(model.domain, section, lines));

  std::string suffix = mode_label(scene, mode).empty() ? "" : " for " + mode_label(scene, mode);
  if (const std::string place = position_label(model, section); !place.empty()) suffix += " at " + place;
  const Quantity shift = scene.shift ? scene.shift(mode, skin.nodes)[0] : Quantity();
  double gain = 0;
  if (scene.shift) {
    gain = visible_shift * size / Scale::around(shift.values).hi;
    const double decade = std::pow(10, std::floor(std::log10(gain)));
    gain = decade * std::floor(gain / decade);
    suffix += fmt::format(", moved by {:g} {}", gain, shift.name);
  }

  const std::array<Vector3, 3> along = view_directions(section.axes.size());
  std::array<std::vector<double>, 3> seen;
  for (std::size_t part = 0; part < 3; ++part)
    for (Index node = 0; node < skin.nodes.size(); ++node) {
      double& sum = seen[part].emplace_back();
      for (std::size_t k = 0; k < section.axes.size(); ++k) {
        const double move = gain * component(scene, shift, section.axes[k], node);
        sum += along[k][part] * (skin.nodes[node][section.axes[k]] + (std::isfinite(move) ? move : 0));
      }
    }
  const Axis x{model.coordinates[section.axes[0]], Scale::around(seen[0], 0.02)},
      y{model.coordinates[section.axes[1]], Scale::around(seen[1], 0.02)};
  const Panel frame("", x, y, true);
  const double across = std::round(view_sharpness * frame.width()),
               down = std::round(view_sharpness * frame.height());
  const Index width = std::lround(across), height = std::lround(down);
  std::vector<Hit> hits(width * height);
  // The window of an open domain would hide its bodies.
  const auto is_on_window = [&](Index node) {
    return std::ranges::any_of(section.axes, [&](int axis) {
      const Box& window = model.domain.bounds();
      return std::abs(skin.nodes[node][axis] - window.center(axis)) > 0.499 * window.width(axis);
    });
  };
  for (Index triangle = 0; triangle < std::ssize(skin.triangles); ++triangle) {
    if (is_solid && model.domain.is_open() && std::ranges::all_of(skin.triangles[triangle], is_on_window))
      continue;
    std::array<Vector3, 3> corners{};
    std::ranges::transform(skin.triangles[triangle], corners.begin(), [&](Index node) {
      return Vector3{across * x.scale.fraction(seen[0][node]), down * (1 - y.scale.fraction(seen[1][node])),
                     across * x.scale.fraction(seen[2][node])};
    });
    draw(corners, triangle, width, hits);
  }

  std::vector<Panel> panels;
  for (const Quantity& quantity : scene.shown(mode, skin.nodes)) {
    Raster raster{width, height, std::vector<double>(hits.size(), NAN), light_of(hits, width, is_solid)};
    for (std::size_t i = 0; i < hits.size(); ++i)
      if (hits[i].triangle >= 0) {
        const auto [a, b, c] = skin.triangles[hits[i].triangle];
        raster.values[i] = dot(hits[i].weights, {quantity.values[a], quantity.values[b], quantity.values[c]});
      }
    const Scale scale = Scale::of_field(raster.values);
    Panel& panel = panels.emplace_back(quantity.title() + suffix, x, y, true);
    panel.add_image(raster.uri(scale));
    panel.set_color_bar(scale);
    for (std::size_t k = 0; k < 3 && is_solid; ++k)
      panel.add_compass_line(model.coordinates[section.axes[k]], {22 * along[k][0], 22 * along[k][1]});
  }
  return panels;
}

}  // namespace jetspan::detail
