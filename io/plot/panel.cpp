#include "io/plot/panel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "io/plot/colors.h"
#include "io/plot/encoding.h"

namespace jetspan::detail {
namespace {

// In pixels. The margins hold the labels, and on the right a colour bar or a legend.
constexpr double full_width = 300, full_height = 260;
constexpr double left_margin = 72, right_margin = 100, top_margin = 34, bottom_margin = 46;
constexpr double column_width = left_margin + full_width + right_margin;
constexpr double digit_width = 6.8;

std::string text(double x, double y, const char* anchor, const std::string& words,
                 const std::string& more = {}) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)"
                     "\n",
                     x, y, anchor, more, xml_escaped(words));
}

/// Douglas and Peucker's method: keeps only the points that move the line by more than a tenth of a pixel.
Polyline simplified(const Polyline& points) {
  Polyline kept{points.front()};
  std::size_t from = 0;
  for (std::vector<std::size_t> ends{points.size() - 1}; !ends.empty();) {
    const auto &a = points[from], &b = points[ends.back()];
    const double dx = b[0] - a[0], dy = b[1] - a[1];
    std::size_t furthest = from;
    double distance = 0.1;
    for (std::size_t i = from + 1; i < ends.back(); ++i) {
      const double px = points[i][0] - a[0], py = points[i][1] - a[1];
      const double along = std::clamp((px * dx + py * dy) / (dx * dx + dy * dy + 1e-30), 0.0, 1.0);
      const double own = std::hypot(px - along * dx, py - along * dy);
      if (own > distance) furthest = i;
      distance = std::max(distance, own);
    }
    if (furthest != from) {
      ends.push_back(furthest);
    } else {
      kept.push_back(b);
      from = ends.back();
      ends.pop_back();
    }
  }
  return kept;
}

double widest(const std::vector<Scale::Tick>& ticks) {
  std::size_t characters = 0;
  for (const Scale::Tick& tick : ticks) characters = std::max(characters, tick.text.size());
  return digit_width * static_cast<double>(characters);
}

int tick_count(double pixels) { return std::clamp(static_cast<int>(pixels / 32), 2, 7); }

}  // namespace

Panel::Panel(std::string title, Axis x, Axis y, bool true_shape)
    : title_(std::move(title)), x_(std::move(x)), y_(std::move(y)), width_(full_width), height_(full_height) {
  const double ratio = (x_.scale.hi - x_.scale.lo) / (y_.scale.hi - y_.scale.lo);
  if (true_shape && ratio > 3.2) {
    width_ += column_width;
    height_ = std::max(width_ / ratio, 36.0);
  } else if (true_shape && ratio >= 1.0 / 6) {
    width_ = std::min(full_width, full_height * ratio);
    height_ = width_ / ratio;
  }
}

std::array<double, 2> Panel::pixel(const std::array<double, 2>& point) const {
  return {width_ * x_.scale.fraction(point[0]), height_ * (1 - y_.scale.fraction(point[1]))};
}

std::string Panel::path(const Polyline& points) const {
  std::vector<Polyline> runs(1);
  for (const auto& point : points) {
    const auto place = pixel(point);
    if (std::isfinite(place[0]) && std::isfinite(place[1]))
      runs.back().push_back(place);
    else if (!runs.back().empty())
      runs.emplace_back();
  }
  std::string data;
  for (const Polyline& run : runs) {
    if (run.empty()) continue;
    char command = 'M';
    for (const auto& [x, y] : simplified(run))
      data += fmt::format("{}{:.2f} {:.2f}", std::exchange(command, 'L'), x, y);
  }
  return data;
}

void Panel::add_curve(const Polyline& points, const std::string& color, const std::string& label) {
  content_ +=
      fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="1.6" stroke-linejoin="round"/>)"
                  "\n",
                  path(points), color);
  if (!label.empty()) legend_.emplace_back(color, label);
}

void Panel::add_dots(const Polyline& points, const std::string& color) {
  for (const auto& point : points) {
    const auto [x, y] = pixel(point);
    content_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="none" stroke="{}"/>)"
                            "\n",
                            x, y, color);
  }
}

void Panel::add_beads(const Polyline& points, const std::string& color) {
  std::set<std::array<double, 2>> pixels;
  for (const auto& point : points)
    pixels.insert({std::round(2 * pixel(point)[0]) / 2, std::round(2 * pixel(point)[1]) / 2});
  content_ += fmt::format(R"(<path stroke="{}" stroke-width="{}" stroke-linecap="round" d=")", color,
                          pixels.size() < 3 ? 9 : 4);
  for (const auto& [x, y] : pixels) content_ += fmt::format("M{} {}h.01", x, y);
  content_ += "\"/>\n";
}

void Panel::add_arrow(std::array<double, 2> point, std::array<double, 2> direction, double length) {
  const auto [x, y] = pixel(point);
  const double across = direction[0] * width_ / (x_.scale.hi - x_.scale.lo),
               up = direction[1] * height_ / (y_.scale.hi - y_.scale.lo);
  const double dx = length * across / std::hypot(across, up), dy = -length * up / std::hypot(across, up);
  if (!std::isfinite(dx + dy)) return;
  arrows_ += fmt::format("M{:.1f} {:.1f}l{:.1f} {:.1f}m{:.1f} {:.1f}L{:.1f} {:.1f}l{:.1f} {:.1f}", x - dx / 2,
                         y - dy / 2, dx, dy, -0.3 * dx - 0.17 * dy, -0.3 * dy + 0.17 * dx, x + dx / 2,
                         y + dy / 2, -0.3 * dx + 0.17 * dy, -0.3 * dy - 0.17 * dx);
}

void Panel::add_image(const std::string& uri) {
  content_ +=
      fmt::format(R"(<image width="{:.2f}" height="{:.2f}" preserveAspectRatio="none" xlink:href="{}"/>)"
                  "\n",
                  width_, height_, uri);
}

void Panel::add_rectangle(std::array<double, 2> lo, std::array<double, 2> hi, const std::string& fill,
                          bool outlined) {
  const auto a = pixel(lo), b = pixel(hi);
  // A stroke of the fill's colour hides the seams between neighbours, and lets the smallest rectangles show.
  content_ += fmt::format(
      R"(<path d="M{:.2f} {:.2f}H{:.2f}V{:.2f}H{:.2f}z" fill="{}" stroke="{}" stroke-width="0.6"/>)"
      "\n",
      a[0], a[1], b[0], b[1], a[0], fill, outlined ? "#35507a" : fill);
}

void Panel::clip_to(const std::vector<Polyline>& loops) {
  for (const Polyline& loop : loops) outline_ += path(loop) + "z";
}

std::string Panel::axes_svg() const {
  std::string labels, marks = fmt::format("M0 0H{:.1f}V{:.1f}H0z", width_, height_);
  const double spacing = std::max(42.0, widest(x_.scale.ticks(tick_count(width_))) + 12);
  for (const auto& [value, label] : x_.scale.ticks(std::max(2, static_cast<int>(width_ / spacing)))) {
    const double x = width_ * x_.scale.fraction(value);
    marks += fmt::format("M{:.1f} {:.1f}v4", x, height_);
    labels += text(x, height_ + 17, "middle", label);
  }
  const auto ticks = y_.scale.ticks(tick_count(height_));
  for (const auto& [value, label] : ticks) {
    const double y = height_ * (1 - y_.scale.fraction(value));
    marks += fmt::format("M0 {:.1f}h-4", y);
    labels += text(-7, y + 4, "end", label);
  }
  const std::string name_style = R"( font-size="13" font-style="italic")";
  return fmt::format(R"(<path d="{}" fill="none" stroke="#666"/>)"
                     "\n",
                     marks) +
         labels + text(width_ / 2, height_ + 34, "middle", x_.name, name_style) +
         text(-height_ / 2, -std::min(widest(ticks) + 14, left_margin - 12), "middle", y_.name,
              name_style + R"svg( transform="rotate(-90)")svg");
}

std::string Panel::compass_svg() const {
  std::string svg;
  const double x = -25, y = height_ + 10;
  for (const auto& [name, line] : compass_)
    svg += fmt::format(R"(<path d="M{:.1f} {:.1f}l{:.1f} {:.1f}" stroke="#666"/>)", x, y, line[0], -line[1]) +
           text(x + 1.35 * line[0], y - 1.35 * line[1] + 4, "middle", name, R"( font-style="italic")");
  return svg;
}

std::string Panel::key_svg() const {
  std::string key;
  const double left = width_ + 10;
  double row = 8;
  for (const auto& [color, label] : legend_) {
    key += fmt::format(R"(<path d="M{:.1f} {:.1f}h14" stroke="{}" stroke-width="2.5"/>)", left, row, color);
    key += text(left + 18, row + 4, "start", label);
    row += 17;
  }
  if (!color_bar_) return key;
  key += fmt::format(R"svg(<rect x="{:.1f}" width="12" height="{:.1f}" fill="url(#{})" stroke="#666"/>)svg"
                     "\n",
                     left, height_, color_bar_->diverging ? "signed" : "map");
  if (color_bar_->clipped)
    key += fmt::format(
        R"(<path d="M{:.1f} 0l6 -9l6 9z" fill="{}" stroke="#666"/><path d="M{:.1f} {:.1f}l6 9l6 -9z" fill="{}" stroke="#666"/>)",
        left, hex(color_bar_->color_at(1)), left, height_, hex(color_bar_->color_at(0)));
  for (const auto& [value, label] : color_bar_->ticks(tick_count(height_) + 1)) {
    const double y = height_ * (1 - color_bar_->fraction(value));
    key += fmt::format(R"(<path d="M{:.1f} {:.1f}h4" stroke="#666"/>)", left + 12, y);
    key += text(left + 19, y + 4, "start", label);
  }
  return key;
}

std::string Panel::svg(int id) const {
  const std::string arrows =
      arrows_.empty()
          ? ""
          : fmt::format(
                R"(<g fill="none" stroke-linecap="round"><path d="{0}" stroke="#222" stroke-width="1.9" opacity="0.55"/><path d="{0}" stroke="white" stroke-width="0.9"/></g>)",
                arrows_);
  const std::string frame = arrows + (compass_.empty() ? axes_svg() : compass_svg()) + key_svg() +
                            text(width_ / 2, -10, "middle", title_, R"( font-size="13" font-weight="bold")");
  if (outline_.empty()) return content_ + frame;
  // A notebook may put several figures in one page, where equal names must mean equal outlines.
  return fmt::format(R"svg(<clipPath id="shape{0}"><path d="{1}"/></clipPath>
<g clip-path="url(#shape{0})">
{2}</g>
<path d="{1}" fill="none" stroke="#222" stroke-width="0.8"/>
)svg",
                     fmt::format("{}-{:x}", id, std::hash<std::string>{}(outline_)), outline_, content_) +
         frame;
}

std::string figure_svg(const std::string& title, const std::string& subtitle,
                       const std::vector<Panel>& panels, const Key& key) {
  const auto span = [](const Panel& panel) -> std::size_t { return panel.width() > full_width ? 2 : 1; };
  const bool has_wide = std::ranges::any_of(panels, [&](const Panel& panel) { return span(panel) > 1; });
  const std::size_t columns =
      has_wide || panels.size() == 4 ? 2 : std::clamp<std::size_t>(panels.size(), 1, 3);
  std::string body;
  double top = title.empty() ? 26 : 50;
  if (!title.empty()) body += text(16, 26, "start", title, R"( font-size="17" font-weight="bold")");
  body += text(16, top - 6, "start", subtitle, R"( font-size="12" fill="#555")");
  for (std::size_t i = 0; i < panels.size();) {
    double tallest = 0;
    for (std::size_t column = 0; i < panels.size() && column + span(panels[i]) <= columns;
         column += span(panels[i++])) {
      const double left = static_cast<double>(column) * column_width + left_margin +
                          std::max(0.0, full_width - panels[i].width()) / 2;
      body += fmt::format("<g transform=\"translate({:.1f} {:.1f})\">\n{}</g>\n", std::round(left) + 0.5,
                          std::round(top + top_margin) + 0.5, panels[i].svg(static_cast<int>(i)));
      tallest = std::max(tallest, panels[i].height());
    }
    top += top_margin + tallest + bottom_margin;
  }
  for (const auto& [color, label] : key) {
    body += fmt::format(R"(<path d="M16 {:.1f}h18" stroke="{}" stroke-width="8"/>)", top, color) +
            text(42, top + 4, "start", label);
    top += 18;
  }

  const auto stops = [](Color (*color)(double)) {
    std::string all;
    for (int i = 0; i <= 16; ++i)
      all += fmt::format(R"(<stop offset="{}" stop-color="{}"/>)", i / 16.0, hex(color(i / 16.0)));
    return all;
  };
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" )"
      R"(width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" font-family="sans-serif" font-size="11" fill="#222">
<linearGradient id="map" x1="0" y1="1" x2="0" y2="0">{2}</linearGradient>
<linearGradient id="signed" x1="0" y1="1" x2="0" y2="0">{3}</linearGradient>
<rect width="100%" height="100%" fill="white"/>
{4}</svg>
)",
      static_cast<double>(columns) * column_width, top, stops(map_color), stops(diverging_color), body);
}

}  // namespace jetspan::detail
