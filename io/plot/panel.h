#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/plot/scale.h"

namespace jetspan::detail {

using Polyline = std::vector<std::array<double, 2>>;

/// Colours and labels.
using Key = std::vector<std::pair<std::string, std::string>>;

struct Axis {
  std::string name;
  Scale scale;
};

/// One pair of axes of an SVG figure, and what is drawn in them. Positions are in the axes' own units.
class Panel {
 public:
  /// With `true_shape`, a unit is equally long on both axes unless that would leave only a strip. A long
  /// shape takes the page's width.
  Panel(std::string title, Axis x, Axis y, bool true_shape = false);

  /// The size of the area inside the axes, in pixels.
  double width() const { return width_; }
  double height() const { return height_; }

  /// A point that is not finite leaves a gap. A curve with a label gets a line in the legend.
  void add_curve(const Polyline& points, const std::string& color, const std::string& label = {});
  void add_dots(const Polyline& points, const std::string& color);
  /// Filled dots, which run together where they are dense.
  void add_beads(const Polyline& points, const std::string& color);
  /// Centred on the point. `length` is in pixels.
  void add_arrow(std::array<double, 2> point, std::array<double, 2> direction, double length);
  /// Such lines from the lower left corner replace the axes. They are in pixels, to the right and upwards.
  void add_compass_line(const std::string& name, std::array<double, 2> line) {
    compass_.emplace_back(name, line);
  }
  /// Fills the axes.
  void add_image(const std::string& uri);
  void add_rectangle(std::array<double, 2> lo, std::array<double, 2> hi, const std::string& fill,
                     bool outlined);
  /// Draws these loops, and hides what is outside them.
  void clip_to(const std::vector<Polyline>& loops);
  void set_color_bar(const Scale& scale) { color_bar_ = scale; }

  /// The panel with the top left corner of its axes at the origin. `id` must differ between panels.
  std::string svg(int id) const;

 private:
  std::array<double, 2> pixel(const std::array<double, 2>& point) const;
  std::string path(const Polyline& points) const;
  std::string axes_svg() const;
  std::string compass_svg() const;
  std::string key_svg() const;

  std::string title_;
  Axis x_, y_;
  double width_, height_;
  std::string content_, outline_, arrows_;
  std::vector<std::pair<std::string, std::array<double, 2>>> compass_;
  std::optional<Scale> color_bar_;
  Key legend_;
};

/// The whole SVG document, with the panels in rows, and the key below them.
std::string figure_svg(const std::string& title, const std::string& subtitle,
                       const std::vector<Panel>& panels, const Key& key = {});

}  // namespace jetspan::detail
