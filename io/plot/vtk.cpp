#include "io/plot/vtk.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "io/plot/encoding.h"
#include "io/plot/mesh.h"

namespace jetspan::detail {
namespace {

constexpr int time_steps = 20;

bool has_series(const Model& model) { return model.time_axis && model.coordinates.size() > 1; }

// VTK's inline binary form is the base64 of the byte count followed by the bytes.
template <class Value>
std::string data_array(const char* type, const std::string& name, const std::vector<Value>& values,
                       int components = 1) {
  const auto data = std::as_bytes(std::span(values));
  const auto count = std::bit_cast<std::array<std::byte, 8>>(static_cast<std::uint64_t>(data.size()));
  std::vector<std::byte> bytes(count.size() + data.size());
  std::copy(data.begin(), data.end(), std::copy(count.begin(), count.end(), bytes.begin()));
  return fmt::format(
      "<DataArray type=\"{}\" Name=\"{}\"{} format=\"binary\">{}</DataArray>\n", type, xml_escaped(name),
      components > 1 ? fmt::format(" NumberOfComponents=\"{}\"", components) : "", base64(bytes));
}

std::string document(const char* type, const std::string& body) {
  return fmt::format(
      "<?xml version=\"1.0\"?>\n<VTKFile type=\"{0}\" version=\"1.0\" byte_order=\"{1}\" "
      "header_type=\"UInt64\">\n"
      "<{0}>\n{2}</{0}>\n</VTKFile>\n",
      type, std::endian::native == std::endian::little ? "LittleEndian" : "BigEndian", body);
}

std::string point_array(const std::string& name, const Quantity& quantity) {
  if (quantity.components.empty()) return data_array("Float64", name, quantity.values);
  const std::size_t count = std::max<std::size_t>(3, quantity.components.size());
  std::vector<double> values(count * quantity.values.size());
  for (std::size_t k = 0; k < quantity.components.size(); ++k)
    for (std::size_t i = 0; i < quantity.values.size(); ++i)
      values[count * i + k] = quantity.components[k][i];
  return data_array("Float64", name, values, static_cast<int>(count));
}

std::string point_data(const Scene& scene, const Points& nodes) {
  std::string arrays, first;
  for (std::size_t mode = 0; mode < scene.modes.size(); ++mode)
    for (const Quantity& quantity : scene.shown(mode, nodes)) {
      const std::string name =
          scene.model.eigen ? fmt::format("{}_{}", quantity.name, mode + 1) : quantity.name;
      if (first.empty() && quantity.components.empty()) first = name;
      arrays += point_array(name, quantity);
    }
  for (const Quantity& region : scene.regions(0, nodes)) arrays += point_array(region.name, region);
  if (scene.has_errors()) {
    std::vector<std::int64_t> patches;
    std::vector<double> errors;
    for (Index i = 0; i < nodes.size(); ++i) {
      patches.push_back(scene.modes[0].field.locate(nodes[i]));
      errors.push_back(patches.back() < 0 ? NAN : scene.patches()[patches.back()].error);
    }
    // No unknown can have a name with a space in it.
    arrays += data_array("Float64", "estimated error", errors) + data_array("Int64", "patch number", patches);
  }
  return fmt::format("<PointData Scalars=\"{}\">\n{}</PointData>\n", xml_escaped(first), arrays);
}

std::string grid_file(const Scene& scene, const Section& section) {
  struct Fineness {
    int count, per_patch, limit;
  };
  const auto [count, per_patch, limit] =
      std::array<Fineness, 3>{{{2000, 32, 50'000}, {160, 6, 320}, {28, 3, 44}}}[section.axes.size() - 1];
  std::vector<std::vector<double>> lines;
  for (const int axis : section.axes)
    lines.push_back(grid_lines(scene, section, axis, count, per_patch, limit));
  const Mesh mesh = fitted_mesh(scene.model.domain, section, lines);

  std::vector<double> positions(3 * mesh.nodes.size());
  for (Index i = 0; i < mesh.nodes.size(); ++i)
    for (std::size_t k = 0; k < section.axes.size(); ++k)
      positions[3 * i + k] = mesh.nodes[i][section.axes[k]];
  return document(
      "UnstructuredGrid",
      fmt::format("<Piece NumberOfPoints=\"{}\" "
                  "NumberOfCells=\"{}\">\n<Points>\n{}</Points>\n<Cells>\n{}{}{}</Cells>\n{}</Piece>\n",
                  mesh.nodes.size(), mesh.types.size(), data_array("Float64", "Points", positions, 3),
                  data_array("Int64", "connectivity", mesh.connectivity),
                  data_array("Int64", "offsets", mesh.ends), data_array("UInt8", "types", mesh.types),
                  point_data(scene, mesh.nodes)));
}

}  // namespace

std::vector<std::string> vtk_names(const Model& model, const std::string& name) {
  std::vector<std::string> names;
  if (has_series(model)) {
    const std::string stem = name.substr(0, name.rfind('.'));
    for (int step = 0; step <= time_steps; ++step) names.push_back(fmt::format("{}_{:02}.vtu", stem, step));
    names.push_back(stem + ".pvd");
  }
  names.push_back(name);
  return names;
}

void write_vtk(const Scene& scene, const std::string& name, const FileSink& sink) {
  const Model& model = scene.model;
  const Box& bounds = model.domain.bounds();
  std::vector<int> axes = scene.free_axes();
  const bool is_series = has_series(model) && !scene.held.contains(*model.time_axis) && axes.size() > 1;
  if (is_series) std::erase(axes, *model.time_axis);
  axes.resize(std::min<std::size_t>(axes.size(), 3));
  Section section = central_section(scene, axes);

  if (is_series) {
    const int time = *model.time_axis;
    const std::vector<std::string> names = vtk_names(model, name);
    std::string steps;
    for (int step = 0; step <= time_steps; ++step) {
      section.anchor[time] =
          std::lerp(bounds.lo[time], bounds.hi[time], static_cast<double>(step) / time_steps);
      const std::string& file = names[step];
      sink(file, grid_file(scene, section));
      steps +=
          fmt::format("<DataSet timestep=\"{}\" file=\"{}\"/>\n", section.anchor[time], xml_escaped(file));
    }
    sink(names[time_steps + 1], document("Collection", steps));
    if (scene.free_axes().size() == 2) section.axes.push_back(time);
  }
  sink(name, grid_file(scene, section));
}

}  // namespace jetspan::detail
