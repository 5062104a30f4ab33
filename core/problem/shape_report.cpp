#include "core/problem/shape_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/cut/volume.h"

namespace jetspan::detail {

std::vector<std::string> shape_report(const Description& description, const Model& model) {
  std::vector<std::string> lines;
  const Domain& domain = model.domain;
  const int dimension = domain.shape_dimension();
  if (description.shape)
    lines = {description.shape->value,
             fmt::format("parts of the boundary: {}", fmt::join(domain.part_names(), ", "))};
  if (description.shape && !domain.is_open() && dimension <= 3) {
    std::vector<double> widths(dimension);
    for (int axis = 0; axis < dimension; ++axis) widths[axis] = domain.bounds().width(axis);
    lines.push_back(fmt::format("size {:.7g}, {} {:.6g}", fmt::join(widths, " by "),
                                std::array{"length", "area", "volume"}[dimension - 1],
                                shape_volume(domain, 1e-6)));
  }
  for (const ShapeEntry& shape : description.shapes)
    if (!shape.origin.empty()) lines.push_back(fmt::format("{} is from {}", shape.name.value, shape.origin));
  return lines;
}

}  // namespace jetspan::detail
