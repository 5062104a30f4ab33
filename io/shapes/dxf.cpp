// A DXF file is a list of pairs of lines: a group code, and a value. The code 0 starts a record.

#include <fmt/format.h>

#include <numbers>
#include <set>

#include "core/language/text.h"
#include "io/shapes/pen.h"

namespace jetspan::detail {
namespace {

using std::numbers::pi;

// clang-format off
enum Code {
  record = 0, name = 2, line_type = 6, layer = 8, variable = 9, x = 10, y = 20, second_x = 11, radius = 40, knot = 40,
  weight = 41, x_scale = 41, y_scale = 42, bulge = 42, column_step = 44, row_step = 45, angle = 50, end_angle = 51,
  invisible = 60, color = 62, paper_space = 67, flags = 70, columns = 70, rows = 71, degree = 71, dashes = 73,
  ratio = 40, start_parameter = 41, end_parameter = 42, normal_x = 210, normal_y = 220, normal_z = 230
};
// clang-format on

struct Group {
  int code = 0;
  std::string_view text;
  double number = 0;
};

struct Record {
  std::string_view type;
  int line = 0;
  std::vector<Group> groups;

  const Group* find(int code) const {
    const auto found = std::ranges::find(groups, code, &Group::code);
    return found == groups.end() ? nullptr : &*found;
  }
  std::string_view text(int code) const { return find(code) != nullptr ? find(code)->text : ""; }
  double number(int code, double fallback = 0) const {
    return find(code) != nullptr ? find(code)->number : fallback;
  }
  int whole(int code, int fallback = 0) const {
    return static_cast<int>(std::clamp(number(code, fallback), -1e9, 1e9));
  }
  Vector2 point(int code) const { return {number(code), number(code + y - x)}; }
  std::vector<double> numbers(int code) const {
    std::vector<double> found;
    for (const Group& group : groups)
      if (group.code == code) found.push_back(group.number);
    return found;
  }
};

struct Vertex {
  Vector2 point{};
  double bulge = 0;  ///< The tangent of a quarter of the angle that the arc to the next turns by.
};

std::string units_of(int number) {
  constexpr std::array names{
      "",           "inches",      "feet",        "miles", "millimetres", "centimetres",
      "metres",     "kilometres",  "microinches", "mils",  "yards",       "angstroms",
      "nanometres", "micrometres", "decimetres"};
  return number >= 0 && number < std::ssize(names) ? names[number]
                                                   : fmt::format("those of $INSUNITS {}", number);
}

class DxfReader {
 public:
  DxfReader(const std::string& file, std::string_view contents) : pen_(file) {
    if (contents.starts_with("AutoCAD Binary DXF") || contents.starts_with("AC10"))
      throw PlacedError(fmt::format("{}: this is a binary DXF or a DWG file; save it as ASCII DXF", file));
    Lines lines(file, contents);
    std::string_view section;
    std::vector<Record>* target = nullptr;
    Record last;
    const auto file_away = [&] {
      if (last.type == "SECTION") target = (section = last.text(name)) == "ENTITIES" ? &entities_ : nullptr;
      if (last.type == "ENDSEC" || last.type == "ENDBLK") target = nullptr;
      if (last.type == "BLOCK") (target = &blocks_[lower_case(last.text(name))])->clear();
      if (section == "HEADER" || section == "TABLES") read_setting(last);
      if (target != nullptr && last.type != "SECTION") target->push_back(std::move(last));
    };
    while (last.type != "EOF" && lines.advance()) {
      if (lines.rest().empty() && section.empty()) continue;
      std::string_view digits = lines.rest();
      const double code = take_number(digits).value_or(-1);
      if (!digits.empty() || code < 0 || code > 2000)
        lines.refuse("a group code is expected here; this is no DXF file, or it is damaged");
      if (!lines.advance()) break;
      Group group{static_cast<int>(code), lines.rest()};
      if (group.code == record) {
        file_away();
        last = {group.text, lines.line()};
        continue;
      }
      if (is_drawn(last.type) &&
          ((group.code >= x && group.code < 80) || (group.code >= normal_x && group.code <= normal_z)))
        group.number = lines.number();
      else
        group.number = take_number(digits = group.text).value_or(0);
      last.groups.push_back(group);
    }
    file_away();
    if (target != nullptr) lines.refuse("the file ends within its entities; it is cut short");
  }

  DrawingFile run() {
    draw_all(entities_, {}, "");
    return pen_.finish(units_);
  }

 private:
  static bool is_drawn(std::string_view type) {
    constexpr std::array<std::string_view, 9> types{"LINE",     "ARC",    "CIRCLE", "ELLIPSE", "LWPOLYLINE",
                                                    "POLYLINE", "VERTEX", "SPLINE", "INSERT"};
    return std::ranges::count(types, type) > 0;
  }

  void read_setting(const Record& own) {
    for (std::size_t k = 1; k < own.groups.size(); ++k)
      if (own.groups[k - 1].code == variable && own.groups[k - 1].text == "$INSUNITS")
        units_ = units_of(static_cast<int>(std::clamp(own.groups[k].number, -1.0, 1e3)));
    const std::string key = lower_case(own.text(name));
    if (own.type == "LTYPE" && own.whole(dashes) > 0) dashed_.insert(key);
    if (own.type != "LAYER") return;
    if (own.whole(color) < 0 || (own.whole(flags) & 1) != 0) hidden_.insert(key);
    line_types_[key] = lower_case(own.text(line_type));
  }

  /// `outer` is the layer of the block's insertion, which its entities on the layer 0 take.
  void draw_all(std::span<const Record> records, Pen::Setting setting, std::string_view outer) {
    for (std::size_t k = 0; k < records.size(); ++k) {
      const Record& own = records[k];
      pen_.start(own.line, setting);
      if (own.type == "VERTEX" || own.type == "SEQEND" || own.type == "BLOCK") continue;
      const std::string_view on = own.text(layer) == "0" && !outer.empty() ? outer : own.text(layer);
      const std::string key = lower_case(on), style = lower_case(own.text(line_type));
      setting.parts.assign(on.empty() ? 0 : 1, part_name(on, "layer_"));
      if (!is_drawn(own.type))
        pen_.ignore(own.type);
      else if (own.whole(paper_space) != 0)
        pen_.ignore("in paper space");
      else if (own.whole(invisible) != 0 || hidden_.contains(key))
        pen_.ignore("hidden");
      else if (own.type == "INSERT")
        insert(own, in_own_plane(own, setting), on);
      else if (dashed_.contains(style.empty() || style == "bylayer" ? line_types_[key] : style))
        pen_.ignore("dashed");
      else
        draw(own, records.subspan(k + 1), setting);
    }
  }

  /// Whether an entity is seen from below, as after it has been mirrored.
  bool is_turned(const Record& own) const {
    if (std::hypot(own.number(normal_x), own.number(normal_y)) > 1e-6 * std::abs(own.number(normal_z, 1)))
      pen_.refuse(fmt::format("this {} does not lie in the xy plane", own.type));
    return own.number(normal_z, 1) < 0;
  }

  Pen::Setting in_own_plane(const Record& own, Pen::Setting setting) const {
    if (is_turned(own)) setting.map = setting.map.after(Affine::scaling({-1, 1, 1}));
    return setting;
  }

  void draw(const Record& own, std::span<const Record> later, const Pen::Setting& setting) {
    if (own.type == "LINE") return pen_.draw(Stroke::segment(own.point(x), own.point(second_x)), setting);
    if (own.type == "SPLINE") return draw_spline(own, setting);
    const auto arc = [&](const Vector2& first, const Vector2& second, double from, double to, double whole) {
      const double turn = std::fmod(to - from, whole), start = std::fmod(from, whole) / whole * 2 * pi;
      const double share = std::abs(std::remainder(turn, whole)) < 1e-7 * whole
                               ? (std::abs(to - from) > whole / 2 ? 1 : 0)
                               : turn / whole + (turn < 0 ? 1 : 0);
      return Stroke::ellipse(own.point(x), first, second, start, start + 2 * pi * share);
    };
    if (own.type == "ELLIPSE") {
      const Vector2 major = own.point(second_x);
      return pen_.draw(
          arc(major, (is_turned(own) ? -1 : 1) * own.number(ratio, 1) * Vector2{-major[1], major[0]},
              own.number(start_parameter), own.number(end_parameter, 2 * pi), 2 * pi),
          setting);
    }
    if (own.type == "ARC" || own.type == "CIRCLE")
      return pen_.draw(arc({own.number(radius), 0}, {0, own.number(radius)}, own.number(angle),
                           own.number(end_angle, 360), 360),
                       in_own_plane(own, setting));

    std::vector<Vertex> vertices;
    if (own.type == "POLYLINE") {
      constexpr int is_mesh = 16 | 64, is_control_point = 16;
      if ((own.whole(flags) & is_mesh) != 0) return pen_.ignore("POLYLINE mesh");
      for (; !later.empty() && later[0].type == "VERTEX"; later = later.subspan(1))
        if ((later[0].whole(flags) & is_control_point) == 0)
          vertices.push_back({later[0].point(x), later[0].number(bulge)});
    } else {
      for (const Group& group : own.groups) {
        if (group.code == x) vertices.push_back({{group.number, 0}});
        if (group.code == y && !vertices.empty()) vertices.back().point[1] = group.number;
        if (group.code == bulge && !vertices.empty()) vertices.back().bulge = group.number;
      }
    }
    const Pen::Setting plane = in_own_plane(own, setting);
    for (std::size_t k = 0; k + ((own.whole(flags) & 1) != 0 ? 0 : 1) < vertices.size(); ++k)
      pen_.draw(Stroke::bend(vertices[k].point, vertices[(k + 1) % vertices.size()].point,
                             4 * std::atan(vertices[k].bulge)),
                plane);
  }

  /// Each span is a Bezier curve, whose control points are the spline's blossom at the span's two ends.
  void draw_spline(const Record& own, const Pen::Setting& setting) {
    const std::vector<double> xs = own.numbers(x), ys = own.numbers(y), knots = own.numbers(knot);
    std::vector<double> weights = own.numbers(weight);
    const int order = own.whole(degree), count = static_cast<int>(xs.size());
    if (xs.empty())
      pen_.refuse(
          "this SPLINE has no control points, and fit points alone do not fix its shape; convert it to "
          "control points");
    if (order < 1 || order > max_spline_degree)
      pen_.refuse(
          fmt::format("this SPLINE has the degree {}; it can have 1 to {}", order, max_spline_degree));
    if (weights.empty()) weights.assign(count, 1);
    if (ys.size() != xs.size() || weights.size() != xs.size() || std::ssize(knots) != count + order + 1 ||
        count <= order || !std::ranges::is_sorted(knots) || !(std::ranges::min(weights) > 0))
      pen_.refuse("the control points, weights and knots of this SPLINE do not fit together");
    for (int span = order; span < count; ++span) {
      if (knots[span] == knots[span + 1]) continue;
      Stroke stroke{Stroke::Kind::bezier};
      for (int k = 0; k <= order; ++k) {
        std::vector<Vector3> row;
        for (int i = span - order; i <= span; ++i) row.push_back(weights[i] * Vector3{xs[i], ys[i], 1});
        for (int level = 1; level <= order; ++level)
          for (int j = order; j >= level; --j) {
            const double from = knots[span - order + j], to = knots[span + 1 + j - level];
            const double share = (knots[level <= k ? span + 1 : span] - from) / (to - from);
            row[j] = (1 - share) * row[j - 1] + share * row[j];
          }
        stroke.points.push_back({row[order][0] / row[order][2], row[order][1] / row[order][2]});
        stroke.numbers.push_back(row[order][2]);
      }
      pen_.draw(std::move(stroke), setting);
    }
  }

  void insert(const Record& own, const Pen::Setting& setting, std::string_view on) {
    const auto block = blocks_.find(lower_case(own.text(name)));
    if (block == blocks_.end()) pen_.refuse(fmt::format("the file has no block '{:.80}'", own.text(name)));
    Affine placed = Affine::rotation(2, own.number(angle));
    placed.shift = in_space(own.point(x));
    Affine scaled = Affine::scaling({own.number(x_scale, 1), own.number(y_scale, 1), 1});
    const Vector3 base = scaled(in_space(block->second[0].point(x)));
    for (int row = 0; row < std::max(1, own.whole(rows)); ++row)
      for (int column = 0; column < std::max(1, own.whole(columns)); ++column) {
        scaled.shift = Vector3{column * own.number(column_step), row * own.number(row_step), 0} - base;
        draw_all(block->second, {setting.map.after(placed).after(scaled), {}, setting.depth + 1}, on);
      }
  }

  Pen pen_;
  std::string units_;
  std::vector<Record> entities_;
  std::map<std::string, std::vector<Record>> blocks_;  ///< Each starts with its BLOCK.
  /// Here as there, names are in lower case.
  std::set<std::string> hidden_{"defpoints"}, dashed_;
  std::map<std::string, std::string> line_types_;  ///< By layer.
};

}  // namespace

DrawingFile read_dxf(const std::string& name, std::string_view contents) {
  return DxfReader(name, contents).run();
}

}  // namespace jetspan::detail
