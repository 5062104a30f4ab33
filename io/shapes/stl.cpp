#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cstring>
#include <map>

#include "core/language/text.h"
#include "io/shapes/lines.h"
#include "io/shapes/readers.h"

namespace jetspan::detail {
namespace {

constexpr std::size_t header_bytes = 84, facet_bytes = 50;

std::uint32_t little_endian(const char* bytes) {
  std::uint32_t word = 0;
  for (int k = 3; k >= 0; --k) word = word << 8U | static_cast<unsigned char>(bytes[k]);
  return word;
}

/// The shortest decimal that rounds to it, so that a face which was drawn at 0.1 is there.
double as_drawn(float value) {
  std::array<char, 32> digits{};
  double result = value;
  std::from_chars(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr,
                  result);
  return result;
}

FacetList read_binary(const std::string& name, std::string_view contents, std::size_t count) {
  if (count > max_facets)
    throw PlacedError(fmt::format("{}: this has {} facets; the limit is {}", name, count, max_facets));
  FacetList list;
  // Most vertices have come a moment before.
  std::vector<std::pair<std::string_view, int>> recent(1U << 14U);
  for (std::size_t k = 0; k < count; ++k) {
    FacetList::Triangle& triangle = list.triangles.emplace_back();
    for (std::size_t corner = 0; corner < 3; ++corner) {
      const std::string_view bytes = contents.substr(header_bytes + facet_bytes * k + 12 * (corner + 1), 12);
      auto& [known, vertex] = recent[std::hash<std::string_view>()(bytes) % recent.size()];
      if (known != bytes) {
        std::tie(known, vertex) = std::pair(bytes, static_cast<int>(list.vertices.size()));
        Vector3& point = list.vertices.emplace_back();
        for (std::size_t axis = 0; axis < 3; ++axis)
          point[axis] = as_drawn(std::bit_cast<float>(little_endian(&bytes[4 * axis])));
      }
      triangle.vertices[corner] = vertex;
    }
  }
  return list;
}

FacetList read_text(const std::string& name, std::string_view contents) {
  FacetList list{.groups = {}};
  std::map<std::string, int> numbers;
  int group = 0, corners = 0;
  Lines lines(name, contents);
  while (lines.advance())
    for (std::string word; !(word = lower_case(lines.word())).empty();) {
      if (word == "solid") {
        const auto [entry, is_new] = numbers.try_emplace(part_name(lines.rest(), "solid_"), numbers.size());
        if (is_new) list.groups.push_back(entry->first);
        if (std::ssize(numbers) > max_parts)
          lines.refuse(fmt::format("this has more than {} solids, which is the limit", max_parts));
        group = entry->second;
      }
      if (word == "solid" || word == "endsolid") break;
      if (word == "vertex") {
        list.vertices.push_back({lines.number(), lines.number(), lines.number()});
        ++corners;
      }
      if (word != "endloop") continue;
      if (corners != 3) lines.refuse(fmt::format("this facet has {} vertices; it must have 3", corners));
      if (std::ssize(list.triangles) == max_facets)
        lines.refuse(fmt::format("this has more than {} facets, which is the limit", max_facets));
      const int end = static_cast<int>(list.vertices.size());
      list.triangles.push_back({{end - 3, end - 2, end - 1}, group});
      corners = 0;
    }
  if (corners > 0) lines.refuse("the file ends within a facet");
  if (list.groups.size() < 2) list.groups = {""};
  return list;
}

}  // namespace

// Many programs start a binary file with "solid" too, so it is the length that tells.
FacetList read_stl(const std::string& name, std::string_view contents) {
  const std::size_t count = contents.size() < header_bytes ? 0 : little_endian(&contents[header_bytes - 4]);
  const std::size_t needed = header_bytes + facet_bytes * count;
  if (contents.size() != needed && contents.find('\0') == std::string_view::npos)
    return read_text(name, contents);
  if (contents.starts_with("\xFF\xFE") || contents.starts_with("\xFE\xFF")) return read_text(name, contents);
  if (count == 0 && contents.size() > header_bytes)  // Some programs that write as they go never fill it in.
    return read_binary(name, contents, (contents.size() - header_bytes) / facet_bytes);
  if (contents.size() < needed)
    throw PlacedError(fmt::format(
        "{}: this has {} bytes, and a binary STL file of {} facets has {}; it is cut short, or no STL file",
        name, contents.size(), count, needed));
  return read_binary(name, contents, count);
}

}  // namespace jetspan::detail
