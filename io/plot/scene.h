#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/model.h"
#include "solve/solution/outcome.h"

namespace jetspan::detail {

/// What one picture or array shows. It is NaN where it has no value.
struct Quantity {
  std::string name;
  std::vector<double> values;                   ///< Of a vector, its length.
  std::vector<std::vector<double>> components;  ///< Of a vector, along the axes of space.

  std::string title() const { return components.empty() ? name : "|" + name + "|"; }
};
using Quantities = std::function<std::vector<Quantity>(std::size_t mode, const Points& points)>;

/// A solution, as the pictures need it.
struct Scene {
  const Model& model;
  std::span<const Mode> modes;
  const Summary& summary;
  std::string title;
  Quantities shown;
  Quantities shift;            ///< One vector that moves each point, or nothing.
  Quantities regions;          ///< For each named region: 1 inside it, and 0 outside.
  std::map<int, double> held;  ///< By axis, the coordinates that do not vary.
  bool shows_patches = true;
  std::vector<int> space;  ///< The axes that a vector's components lie along.

  /// Those that vary: of space, then time, then the parameters.
  std::vector<int> free_axes() const;

  const std::vector<Patch>& patches() const { return modes[0].field.patches(); }
  bool has_errors() const;
};

/// The line, plane or space through `anchor` along `axes`.
struct Section {
  std::vector<int> axes;
  std::vector<double> anchor;

  bool spans(int axis) const;
  /// Whether the section passes through a box. One in a face belongs to the upper box, as a point does.
  bool meets(const Box& box, const Box& bounds) const;
};

/// Whether an axis is neither time nor a parameter.
bool is_spatial(const Model& model, int axis);
/// The axes of space, then time, then the parameters.
std::vector<int> axes_by_role(const Model& model);

/// Of a vector at one of its points: the part along an axis, which is 0 unless that is one of space.
double component(const Scene& scene, const Quantity& vector, int axis, Index point);

/// Such as "E = 4.93"; empty without eigenvalues.
std::string mode_label(const Scene& scene, std::size_t mode);
/// The coordinates that a section holds fixed, such as "t = 0.5, z = 0".
std::string position_label(const Model& model, const Section& section);

/// The section along `axes` through the middle of the domain or, where that misses it, through some other
/// point. It keeps to the held coordinates.
Section central_section(const Scene& scene, std::vector<int> axes);

/// Positions along an axis of the section: about `count` even steps, joined by the domain's corners and by
/// `per_patch` steps across each patch, so that thin layers show. There are never many more than `limit`.
std::vector<double> grid_lines(const Scene& scene, const Section& section, int axis, int count, int per_patch,
                               int limit);

}  // namespace jetspan::detail
