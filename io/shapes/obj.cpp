#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "io/shapes/lines.h"
#include "io/shapes/readers.h"

namespace jetspan::detail {
namespace {

constexpr std::size_t most_corners = 10'000;

class ObjReader {
 public:
  ObjReader(const std::string& name, std::string_view contents) : lines_(name, contents) {}

  FacetList run() {
    while (lines_.advance()) {
      const std::string_view word = lines_.word();
      if (word == "v") list_.vertices.push_back({lines_.number(), lines_.number(), lines_.number()});
      if (word == "f") read_face();
      if (word == "g" || word == "o") read_group(word == "g");
      if (word == "surf") lines_.refuse("this is a free-form surface; export it as polygons");
      if (std::ssize(list_.triangles) > max_facets || std::ssize(list_.vertices) > Index{3} * max_facets)
        lines_.refuse(fmt::format("this has more than {} facets, which is the limit", max_facets));
    }
    return std::move(list_);
  }

 private:
  /// An object has one name, but a face may be in several groups.
  void read_group(bool has_several) {
    std::vector<std::string> names;
    if (!has_several) names.push_back(part_name(lines_.rest(), "group_"));
    for (std::string_view word;
         has_several && !(word = lines_.word()).empty() && std::ssize(names) < max_drawing_nesting;)
      names.push_back(part_name(word, "group_"));
    const auto [entry, is_new] =
        groups_.try_emplace(fmt::format("{}", fmt::join(names, " ")), groups_.size());
    if (is_new) list_.groups.push_back(entry->first);
    if (std::ssize(groups_) > max_parts)
      lines_.refuse(fmt::format("this has more than {} groups, which is the limit", max_parts));
    group_ = entry->second;
  }

  void read_face() {
    std::vector<int> corners;
    const auto count = static_cast<double>(list_.vertices.size());
    for (std::string_view word; !(word = lines_.word()).empty() && !word.starts_with('#');) {
      if (word == "\\" && lines_.advance()) continue;
      std::string_view rest = word;
      const double number = take_number(rest).value_or(0);
      if (number == 0 || number != std::floor(number) || std::abs(number) > count ||
          !(rest.empty() || rest[0] == '/'))
        lines_.refuse(fmt::format("'{:.40}' is none of the {} vertices so far", word, count));
      corners.push_back(static_cast<int>(number > 0 ? number - 1 : count + number));
      if (corners.size() > most_corners)
        lines_.refuse(fmt::format("this face has more than {} corners, which is the limit", most_corners));
    }
    if (corners.size() < 3) lines_.refuse("a face needs at least 3 vertices");
    clip_ears(std::move(corners));
  }

  /// A corner is an ear if it turns the polygon's way, and no other lies in its triangle.
  void clip_ears(std::vector<int> corners) {
    const auto at = [&](std::size_t k) -> const Vector3& {
      return list_.vertices[corners[k % corners.size()]];
    };
    Vector3 normal{};
    for (std::size_t k = 1; k + 1 < corners.size(); ++k)
      normal = normal + cross(at(k) - at(0), at(k + 1) - at(0));
    const auto turn = [&](const Vector3& a, const Vector3& b, const Vector3& c) {
      return dot(cross(b - a, c - a), normal);
    };
    const auto is_ear = [&](std::size_t k) {
      const Vector3 &a = at(k), &b = at(k + 1), &c = at(k + 2);
      return turn(a, b, c) > 0 && std::ranges::none_of(corners, [&](int other) {
               const Vector3& p = list_.vertices[other];
               return turn(c, a, p) >= 0 && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && p != a && p != b &&
                      p != c;
             });
    };
    for (std::size_t k = 0, tries = 0, left = 30 * corners.size(); corners.size() >= 3;
         k = (k + 1) % corners.size()) {
      if (left-- == 0) lines_.refuse("this face is too intricate to divide; export it as triangles");
      if (corners.size() > 3 && !is_ear(k) && ++tries < corners.size()) continue;
      const std::size_t tip = (k + 1) % corners.size();
      list_.triangles.push_back({{corners[k], corners[tip], corners[(k + 2) % corners.size()]}, group_});
      corners.erase(corners.begin() + static_cast<Index>(tip));
      tries = 0;
    }
  }

  Lines lines_;
  FacetList list_;
  std::map<std::string, int> groups_{{"", 0}};
  int group_ = 0;
};

}  // namespace

FacetList read_obj(const std::string& name, std::string_view contents) {
  return ObjReader(name, contents).run();
}

std::string obj_text(const FacetList& list) {
  std::string text;
  const auto out = std::back_inserter(text);
  for (const auto& [x, y, z] : list.vertices) fmt::format_to(out, "v {} {} {}\n", x, y, z);
  int group = -1;
  for (const auto& [vertices, own] : list.triangles) {
    if (own != group) fmt::format_to(out, "g {}\n", list.groups[group = own]);
    fmt::format_to(out, "f {} {} {}\n", vertices[0] + 1, vertices[1] + 1, vertices[2] + 1);
  }
  return text;
}

}  // namespace jetspan::detail
