#include <fmt/format.h>

#include <numbers>
#include <pugixml.hpp>

#include "io/files.h"
#include "io/shapes/svg_syntax.h"

namespace jetspan::detail {
namespace {

using std::numbers::pi;
using Node = pugi::xml_node;

/// From its style, or else an attribute.
std::string_view property(const Node& node, const char* key) {
  for (std::string_view rest = node.attribute("style").value(); !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find(';'));
    rest.remove_prefix(std::min(rest.size(), entry.size() + 1));
    if (const std::size_t colon = entry.find(':');
        colon != std::string_view::npos && trimmed(entry.substr(0, colon)) == key)
      return trimmed(entry.substr(colon + 1));
  }
  return trimmed(node.attribute(key).value());
}

class SvgReader final : pugi::xml_tree_walker {
 public:
  SvgReader(const std::string& name, std::string_view contents) : pen_(name) {
    require_plain_text(name, contents);
    for (std::size_t k = 0; k < contents.size(); ++k)
      if (contents[k] == '\n') line_ends_.push_back(static_cast<Index>(k));
    if (const pugi::xml_parse_result result = document_.load_buffer(contents.data(), contents.size());
        !result)
      refuse_line(name, line_of(result.offset),
                  fmt::format("this is not valid XML ({})", result.description()));
    const std::string_view root = document_.document_element().name();
    prefix_ = root.substr(0, root.size() - std::min<std::size_t>(root.size(), 3));
    if (!root.ends_with("svg"))
      refuse_line(name, 1, fmt::format("this is no SVG file: it holds a <{:.40}>", root));
    document_.traverse(*this);
  }

  DrawingFile run() {
    const Node root = document_.document_element();
    pen_.start(line_of(root.offset_debug()), {});
    const std::string units = units_of(root);
    draw_children(root, {Affine::scaling({1, -1, 1}).after(transform_of(root))});
    return pen_.finish(units);
  }

 private:
  bool for_each(Node& node) override {
    if (const pugi::xml_attribute id = node.attribute("id")) ids_.try_emplace(id.value(), node);
    return true;
  }

  int line_of(Index offset) const {
    return 1 + static_cast<int>(std::ranges::lower_bound(line_ends_, offset) - line_ends_.begin());
  }

  /// Empty for an element of another namespace.
  std::string_view tag_of(const Node& node) const {
    const std::string_view tag = node.name(), own = tag.substr(tag.starts_with(prefix_) ? prefix_.size() : 0);
    return own.find(':') == std::string_view::npos ? own : "";
  }

  std::string units_of(const Node& root) const {
    std::string_view unit = trimmed(root.attribute("width").value());
    const std::optional<double> width = take_number(unit);
    const std::vector<double> view = svg_numbers(root.attribute("viewBox").value(), pen_);
    if (!width || unit.empty() || unit == "%") return "";
    return view.size() == 4 ? fmt::format("{:.6g} {:.8}", *width / view[2], unit)
                            : "px, of which 96 make an inch";
  }

  double length(const Node& node, const char* key, double fallback = 0) const {
    constexpr std::array<std::pair<std::string_view, double>, 7> units{{{"", 1},
                                                                        {"px", 1},
                                                                        {"in", 96},
                                                                        {"cm", 96 / 2.54},
                                                                        {"mm", 96 / 25.4},
                                                                        {"pt", 96.0 / 72},
                                                                        {"pc", 16}}};
    const std::string_view whole = property(node, key);
    if (whole.empty() || whole == "auto") return fallback;
    std::string_view unit = whole;
    const std::optional<double> value = take_number(unit);
    for (const auto& [name, size] : units)
      if (value && unit == name) return *value * size;
    pen_.refuse(fmt::format("{} is '{:.20}'; it must be a number, or a length in px, mm, cm, in, pt or pc",
                            key, whole));
  }
  Vector2 point(const Node& node, const char* x, const char* y) const {
    return {length(node, x), length(node, y)};
  }
  /// Each stands for the other if that is missing.
  Vector2 radii(const Node& node) const {
    return {length(node, "rx", length(node, "ry")), length(node, "ry", length(node, "rx"))};
  }

  Affine transform_of(const Node& node) const {
    const Affine map = svg_transform(property(node, "transform"), pen_);
    const std::string_view box = property(node, "transform-box");
    std::string origin(property(node, "transform-origin"));
    if (map == Affine() || (origin.empty() && box.empty())) return map;
    for (std::size_t unit = 0; (unit = origin.find("px", unit)) != std::string::npos;) origin.erase(unit, 2);
    const bool is_plain = origin.find_first_not_of("0123456789.+-eE, ") == std::string::npos &&
                          (box.empty() || box == "view-box");
    const std::vector<double> at =
        is_plain ? svg_numbers(origin.empty() ? "0 0" : origin, pen_) : std::vector<double>();
    if (at.size() < 2) pen_.refuse("a transform-origin must be two numbers, without a transform-box");
    return Affine{.shift = {at[0], at[1], 0}}.after(map).after({.shift = {-at[0], -at[1], 0}});
  }

  void draw_children(const Node& node, const Pen::Setting& setting) {
    for (const Node& child : node.children())
      if (child.type() == pugi::node_element) draw(child, setting);
  }

  void draw(const Node& node, Pen::Setting setting, const Node& user = {}) {
    ++setting.depth;
    pen_.start(line_of(node.offset_debug()), setting);
    const std::string_view tag = tag_of(node);
    if (property(node, "display") == "none" || property(node, "visibility") == "hidden")
      return pen_.ignore("hidden");
    if (tag == "text" || tag == "image" || tag == "foreignObject" || tag == "flowRoot")
      return pen_.ignore(tag);
    if (tag == "rect" && property(node, "width") == "100%") return pen_.ignore("background");
    if (const std::string id = part_name(node.attribute("id").value(), "id_");
        !id.empty() && std::ranges::count(setting.parts, id) == 0)
      setting.parts.push_back(id);
    setting.map = setting.map.after(transform_of(node));
    if (tag == "use") return use(node, std::move(setting));
    if (tag == "svg" || (tag == "symbol" && user)) setting.map = setting.map.after(view_of(node, user));
    if (tag == "g" || tag == "a" || tag == "switch" || tag == "svg" || (tag == "symbol" && user))
      return draw_children(node, setting);
    const std::string_view clip = property(node, "clip-path");
    if (!clip.empty() && clip != "none") pen_.ignore("clip-path");
    if (tag == "path") draw_svg_path(node.attribute("d").value(), pen_, setting);
    if (tag == "line") pen_.draw(Stroke::segment(point(node, "x1", "y1"), point(node, "x2", "y2")), setting);
    if (tag == "rect") draw_rectangle(node, setting);
    if (tag == "circle" || tag == "ellipse") {
      const Vector2 r = tag == "circle" ? point(node, "r", "r") : radii(node);
      if (r[0] > 0 && r[1] > 0)
        pen_.draw(Stroke::ellipse(point(node, "cx", "cy"), {r[0], 0}, {0, r[1]}, 0, 2 * pi), setting);
    }
    if (const std::string_view points = trimmed(node.attribute("points").value());
        (tag == "polygon" || tag == "polyline") && !points.empty())
      draw_svg_path(fmt::format("M{}{}", points, tag == "polygon" ? "Z" : ""), pen_, setting);
  }

  void use(const Node& node, Pen::Setting setting) {
    std::string_view link;
    for (const pugi::xml_attribute& attribute : node.attributes())
      if (const std::string_view key = attribute.name(); key == "href" || key.ends_with(":href"))
        link = attribute.value();
    const auto found = link.starts_with('#') ? ids_.find(link.substr(1)) : ids_.end();
    if (found == ids_.end())
      pen_.refuse(fmt::format("this uses '{:.80}', which is no element of this file", link));
    setting.map = setting.map.after({.shift = in_space(point(node, "x", "y"))});
    draw(found->second, std::move(setting), node);
  }

  /// An inner view is fitted into its port: as a whole and in the middle, unless it says otherwise.
  Affine view_of(const Node& node, const Node& user) const {
    const Vector2 corner = point(node, "x", "y");
    const std::vector<double> view = svg_numbers(node.attribute("viewBox").value(), pen_);
    if (view.size() != 4) return {.shift = in_space(corner)};
    const Vector2 port{length(user, "width", length(node, "width")),
                       length(user, "height", length(node, "height"))};
    if (!(std::min({port[0], port[1], view[2], view[3]}) > 0))
      pen_.refuse("an inner viewBox needs a width and a height");
    const std::string_view rule = node.attribute("preserveAspectRatio").value();
    const auto says = [&](std::string_view word) { return rule.find(word) != std::string_view::npos; };
    Vector2 scale{port[0] / view[2], port[1] / view[3]};
    if (!says("none")) scale.fill(says("slice") ? std::ranges::max(scale) : std::ranges::min(scale));
    const Vector2 share{says("xMin") ? 0 : says("xMax") ? 1 : 0.5, says("YMin") ? 0 : says("YMax") ? 1 : 0.5};
    Affine map = Affine::scaling(in_space(scale));
    for (const int k : {0, 1})
      map.shift[k] = corner[k] + share[k] * (port[k] - scale[k] * view[2 + k]) - scale[k] * view[k];
    return map;
  }

  void draw_rectangle(const Node& node, const Pen::Setting& setting) {
    const Vector2 lo = point(node, "x", "y"), size = point(node, "width", "height"), hi = lo + size;
    if (!(size[0] > 0 && size[1] > 0)) return;
    Vector2 r{std::min(radii(node)[0], size[0] / 2), std::min(radii(node)[1], size[1] / 2)};
    if (!(r[0] > 0 && r[1] > 0)) r = {};
    const std::array<Vector2, 4> corners{hi, {lo[0], hi[1]}, lo, {hi[0], lo[1]}},
        reaches{Vector2{r[0], 0}, {0, r[1]}, {-r[0], 0}, {0, -r[1]}};
    for (std::size_t k = 0; k < 4; ++k) {
      const Vector2 &first = reaches[k], &second = reaches[(k + 1) % 4];
      pen_.draw(Stroke::ellipse(corners[k] - first - second, first, second, 0, pi / 2), setting);
      pen_.draw(Stroke::segment(corners[k] - first, corners[(k + 1) % 4] + first), setting);
    }
  }

  Pen pen_;
  pugi::xml_document document_;
  std::vector<Index> line_ends_;
  std::string_view prefix_;  ///< Of SVG's own elements.
  std::map<std::string_view, Node> ids_;
};

}  // namespace

DrawingFile read_svg(const std::string& name, std::string_view contents) {
  return SvgReader(name, contents).run();
}

}  // namespace jetspan::detail
