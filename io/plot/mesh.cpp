#include "io/plot/mesh.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace jetspan::detail {
namespace {

using Nodes = std::vector<Index>;

class MeshBuilder {
 public:
  MeshBuilder(const Domain& domain, const Section& section, const std::vector<std::vector<double>>& lines)
      : domain_(domain), section_(section), lines_(lines), dimension_(static_cast<int>(lines.size())) {
    mesh_.nodes.dimension = domain.dimension();
    Index total = 1;
    for (const auto& along : lines) {
      strides_.push_back(total);
      total *= std::ssize(along);
    }
    for (Index site = 0; site < total; ++site) {
      const std::vector<double> point = position(site);
      node_of_.push_back(domain.contains(point) ? add_node(point) : outside);
    }
  }

  Mesh build() && {
    for (Index site = 0; site < std::ssize(node_of_); ++site) {
      bool has_cell = true;
      for (int k = 0; k < dimension_; ++k) has_cell &= line_of(site, k) + 1 < std::ssize(lines_[k]);
      if (has_cell) add_cell(site);
    }
    return std::move(mesh_);
  }

 private:
  static constexpr Index outside = -1;

  Index line_of(Index site, int k) const { return site / strides_[k] % std::ssize(lines_[k]); }

  std::vector<double> position(Index site) const {
    std::vector<double> point = section_.anchor;
    for (int k = 0; k < dimension_; ++k) point[section_.axes[k]] = lines_[k][line_of(site, k)];
    return point;
  }

  Index add_node(std::span<const double> point) {
    mesh_.nodes.push_back(point);
    return mesh_.nodes.size() - 1;
  }

  /// Nodes that are all on the boundary may span a gap, so the cell's middle must be inside too.
  void emit(CellType type, const Nodes& nodes) {
    std::vector<double> middle = section_.anchor;
    for (const int axis : section_.axes) {
      middle[axis] = 0;
      for (const Index node : nodes)
        middle[axis] += mesh_.nodes[node][axis] / static_cast<double>(nodes.size());
    }
    if (!domain_.contains(middle)) return;
    mesh_.types.push_back(type);
    mesh_.connectivity.insert(mesh_.connectivity.end(), nodes.begin(), nodes.end());
    mesh_.ends.push_back(std::ssize(mesh_.connectivity));
  }

  void add_cell(Index site) {
    // One bit for each axis: round the lower face, then round the upper one.
    constexpr unsigned corner_order[] = {0, 1, 3, 2, 4, 5, 7, 6};
    Nodes nodes;
    for (const unsigned corner : std::span(corner_order).first(1U << dimension_)) {
      Index at = site;
      for (int k = 0; k < dimension_; ++k) at += (corner >> k & 1U) * strides_[k];
      nodes.push_back(node_of_[at]);
    }
    const auto missing = std::count(nodes.begin(), nodes.end(), outside);
    if (missing == 0)
      emit(std::array{CellType::line, CellType::quad, CellType::hexahedron}[dimension_ - 1], nodes);
    if (missing == 0 || missing == std::ssize(nodes)) return;

    // Each order of stepping along the axes to the opposite corner gives one simplex.
    std::vector<Index> steps = strides_;
    do {
      std::vector<Index> sites{site};
      for (const Index step : steps) sites.push_back(sites.back() + step);
      trim_simplex(sites);
    } while (std::next_permutation(steps.begin(), steps.end()));
  }

  /// The node where the boundary crosses the edge from a site inside to one outside.
  Index crossing(Index inner, Index outer) {
    const auto [entry, is_new] = crossings_.try_emplace({inner, outer}, node_of_[inner]);
    if (!is_new) return entry->second;
    const std::vector<double> start = position(inner);
    std::vector<double> in = start, out = position(outer), middle = in;
    for (int step = 0; step < 22; ++step) {
      for (const int axis : section_.axes) middle[axis] = std::midpoint(in[axis], out[axis]);
      (domain_.contains(middle) ? in : out) = middle;
    }
    if (in != start) entry->second = add_node(in);
    return entry->second;
  }

  // What is left is the product of two simplices: a row for each site inside, which holds the site and its
  // crossings. Each staircase from the first entry of that table to the last is a simplex of it.
  void trim_simplex(const std::vector<Index>& sites) {
    std::vector<Nodes> table;
    for (const Index inner : sites) {
      if (node_of_[inner] == outside) continue;
      Nodes& row = table.emplace_back(1, node_of_[inner]);
      for (const Index outer : sites)
        if (node_of_[outer] == outside) row.push_back(crossing(inner, outer));
    }
    if (table.empty()) return;
    std::vector<int> down(dimension_);
    std::fill_n(down.rbegin(), table.size() - 1, 1);
    do {
      Nodes nodes{table[0][0]};
      std::size_t row = 0, column = 0;
      for (const int step : down) {
        ++(step ? row : column);
        nodes.push_back(table[row][column]);
      }
      emit_simplex(std::move(nodes));
    } while (std::next_permutation(down.begin(), down.end()));
  }

  void emit_simplex(Nodes nodes) {
    if (std::set(nodes.begin(), nodes.end()).size() < nodes.size()) return;
    double m[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int i = 0; i < dimension_; ++i)
      for (int k = 0; k < dimension_; ++k)
        m[i][k] = mesh_.nodes[nodes[i + 1]][section_.axes[k]] - mesh_.nodes[nodes[0]][section_.axes[k]];
    const double volume = m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[2][1]) -
                          m[0][1] * (m[1][0] * m[2][2] - m[1][2] * m[2][0]) +
                          m[0][2] * (m[1][0] * m[2][1] - m[1][1] * m[2][0]);
    if (volume < 0) std::swap(nodes[0], nodes[1]);
    if (volume != 0)
      emit(std::array{CellType::line, CellType::triangle, CellType::tetrahedron}[dimension_ - 1], nodes);
  }

  const Domain& domain_;
  const Section& section_;
  const std::vector<std::vector<double>>& lines_;
  int dimension_;
  std::vector<Index> strides_;
  std::vector<Index> node_of_;  ///< For each site of the grid.
  std::map<std::pair<Index, Index>, Index> crossings_;
  Mesh mesh_;
};

}  // namespace

Mesh fitted_mesh(const Domain& domain, const Section& section,
                 const std::vector<std::vector<double>>& lines) {
  return MeshBuilder(domain, section, lines).build();
}

Skin skin_of(const Mesh& mesh) {
  // Each side of a hexahedron is halved as the simplices beside it halve it: from its lowest corner to its
  // highest.
  using Triangle = std::array<Index, 3>;
  static const std::map<CellType, std::vector<Triangle>> sides{
      {CellType::triangle, {{0, 1, 2}}},
      {CellType::quad, {{0, 1, 2}, {0, 2, 3}}},
      {CellType::tetrahedron, {{0, 1, 2}, {0, 1, 3}, {0, 2, 3}, {1, 2, 3}}},
      {CellType::hexahedron,
       {{0, 1, 2},
        {0, 3, 2},
        {4, 5, 6},
        {4, 7, 6},
        {0, 1, 5},
        {0, 4, 5},
        {3, 2, 6},
        {3, 7, 6},
        {0, 3, 7},
        {0, 4, 7},
        {1, 2, 6},
        {1, 5, 6}}}};
  std::set<Triangle> unpaired;
  for (std::size_t cell = 0; cell < mesh.types.size(); ++cell)
    for (Triangle triangle : sides.at(mesh.types[cell])) {
      for (Index& node : triangle) node = mesh.connectivity[(cell == 0 ? 0 : mesh.ends[cell - 1]) + node];
      std::sort(triangle.begin(), triangle.end());
      if (unpaired.erase(triangle) == 0) unpaired.insert(triangle);
    }
  Skin skin{{mesh.nodes.dimension}, {unpaired.begin(), unpaired.end()}};
  std::vector<Index> numbers(mesh.nodes.size(), -1);
  for (Triangle& triangle : skin.triangles)
    for (Index& node : triangle) {
      if (numbers[node] < 0) {
        numbers[node] = skin.nodes.size();
        skin.nodes.push_back(mesh.nodes[node]);
      }
      node = numbers[node];
    }
  return skin;
}

std::vector<std::vector<std::array<double, 2>>> boundary_loops(const Mesh& mesh, const Section& section) {
  // Neighbours run along their shared edge in opposite directions, so only the boundary is left.
  std::set<std::pair<Index, Index>> edges;
  Index begin = 0;
  for (const Index end : mesh.ends) {
    for (Index i = begin; i < end; ++i) {
      const Index from = mesh.connectivity[i], to = mesh.connectivity[i + 1 < end ? i + 1 : begin];
      if (edges.erase({to, from}) == 0) edges.emplace(from, to);
    }
    begin = end;
  }
  std::vector<std::vector<std::array<double, 2>>> loops;
  while (!edges.empty()) {
    auto& loop = loops.emplace_back();
    Index node = edges.begin()->first;
    while (true) {
      loop.push_back({mesh.nodes[node][section.axes[0]], mesh.nodes[node][section.axes[1]]});
      const auto next = edges.lower_bound({node, 0});
      if (next == edges.end() || next->first != node) break;
      node = next->second;
      edges.erase(next);
    }
  }
  return loops;
}

}  // namespace jetspan::detail
