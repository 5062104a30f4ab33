#include "solve/discrete/least_squares/discretisation.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/collocation.h"
#include "core/parallel.h"
#include "linalg/product.h"
#include "solve/discrete/least_squares/bad_data.h"
#include "solve/discrete/least_squares/face_points.h"

namespace jetspan::detail::least_squares {
namespace {

void mix(std::span<double> from, std::span<const double> to, double share) {
  for (std::size_t i = 0; i < from.size(); ++i) from[i] += share * (to[i] - from[i]);
}

bool all_finite(const Matrix& matrix) {
  return std::all_of(matrix.values().begin(), matrix.values().end(),
                     [](double x) { return std::isfinite(x); });
}

}  // namespace

Guess guess_from(const Field& field) {
  return [&field](const Cell& cell, const Points& points, std::span<const Slot> slots) {
    std::vector<double> center(cell.box.dimension());
    for (int axis = 0; axis < cell.box.dimension(); ++axis) center[axis] = cell.box.center(axis);
    if (const int found = field.locate(center); found >= 0) {
      const Patch& patch = field.patches()[found];
      if (patch.region.contains(cell.box.lo) && patch.region.contains(cell.box.hi))
        return patch.basis->evaluate(patch.map, patch.weights, points, slots);
    }
    return field.evaluate(points, slots);
  };
}

Iterate blend(const Iterate& from, const Iterate& to, double share) {
  Iterate result = from;
  for (std::size_t cell = 0; cell < from.jets.size(); ++cell) {
    for (std::size_t b = 0; b < from.jets[cell].size(); ++b)
      mix(result.jets[cell][b].values(), to.jets[cell][b].values(), share);
    if (!from.amplitudes.empty()) mix(result.amplitudes[cell].values(), to.amplitudes[cell].values(), share);
  }
  mix(result.parameters, to.parameters, share);
  return result;
}

Discretisation::Discretisation(Context& shared, Subproblem covered, const Mesh& mesh)
    : context(shared), subproblem(std::move(covered)), elements(mesh.size()) {
  for_each_cell("points", [&](Index id) {
    const Cell& cell = mesh[id];
    elements[id] = {cell, InputMap::onto_unit_box(cell.box), context.waves.get(cell.degrees),
                    cell_blocks(subproblem, cell, Purpose::solve)};
  });
  add_interfaces(mesh);
  add_integrands();
  for (const Element& element : elements)
    for (const Block& block : element.blocks)  // A sine and a cosine take as long as 60 operations of a QR.
      sweep_work_ += 1e5 + static_cast<double>(block.points.size()) * (600 + 30.0 * element.waves->size());
  check_memory();
}

void Discretisation::add_interfaces(const Mesh& mesh) {
  const PhaseTimer timer(context.budget.monitor, "points");
  const Model& model = subproblem.operators->model;
  const std::vector<Face> faces = find_faces(model, mesh);
  const auto interface_of = [&](const Face& face) -> const InterfaceCondition& {
    return subproblem.operators->interface(face.axis, mesh[face.lower].box.hi[face.axis]);
  };
  std::vector<Points> points(faces.size()), all_points(faces.size());
  parallel_for(std::ssize(faces), context.budget.threads, [&](Index f) {
    if (interface_of(faces[f]).lower.tape.output_count() == 0) return;
    points[f] = face_points(model.domain, mesh, faces[f], 0);
    if (points[f].empty()) return;
    if (const Axes axes = damped_axes(subproblem, mesh, faces[f], points[f]); axes != 0)
      if (Points fewer = face_points(model.domain, mesh, faces[f], axes); !fewer.empty())
        all_points[f] = std::exchange(points[f], std::move(fewer));
  });
  for (std::size_t f = 0; f < faces.size(); ++f) {
    if (points[f].empty()) continue;
    const auto [lower, upper, axis] = faces[f];
    const InterfaceCondition& interface = interface_of(faces[f]);
    const int lower_block = static_cast<int>(elements[lower].blocks.size());
    const int upper_block = static_cast<int>(elements[upper].blocks.size()) + (lower == upper ? 1 : 0);
    elements[lower].blocks.push_back({Block::Kind::interface,
                                      &interface.lower,
                                      moved_to(points[f], axis, mesh[lower].box.hi[axis] - interface.nudge),
                                      {},
                                      face_count,
                                      upper,
                                      upper_block,
                                      axis});
    elements[upper].blocks.push_back({Block::Kind::interface,
                                      &interface.upper,
                                      moved_to(points[f], axis, mesh[upper].box.lo[axis] + interface.nudge),
                                      {},
                                      face_count,
                                      lower,
                                      lower_block,
                                      axis});
    face_checks.push_back(std::move(all_points[f]));
    ++face_count;
  }
}

void Discretisation::add_integrands() {
  if (subproblem.operators->means.empty()) return;
  for_each_cell("points", [&](Index id) {
    elements[id].blocks.push_back(integrand_block(*subproblem.operators, elements[id].cell, Purpose::solve));
  });
  double volume = 0;
  for (const Element& element : elements)
    for (const double weight : element.blocks.back().points.weights) volume += weight;
  for (Element& element : elements)
    for (double& weight : element.blocks.back().points.weights) weight /= volume;
}

void Discretisation::check_memory() const {
  double doubles = 0, largest = 0;
  for (const Element& element : elements) {
    const double own = element.waves->size() * subproblem.operators->model.unknown_count();
    double rows = 0, shared = 0;
    for (const Block& block : element.blocks)
      (block.kind == Block::Kind::interface ? shared : rows) +=
          static_cast<double>(block.points.size() * block.form->tape.output_count());
    // The leaf, and the merges above it, which hold a few squares of its shared unknowns at each level.
    doubles += own * (rows + own + 2 * shared) + shared * shared * (3 + 0.5 * std::log2(elements.size()));
    largest = std::max(largest, own * rows);
  }
  // While a mesh is factorised, the leaves of the one before are still held.
  const auto cached = static_cast<double>(context.solver->kept_bytes());
  const double needed = context.held_bytes + sizeof(double) * (doubles + largest);
  if (needed + cached > context.budget.memory_budget) context.solver->forget();
  if (needed > context.budget.memory_budget) throw Interrupted{.out_of_memory = true};
}

void Discretisation::for_each_cell(std::string_view phase, const std::function<void(Index)>& work) const {
  const PhaseTimer timer(context.budget.monitor, phase);
  // Waking threads costs more than a few small cells do.
  const bool small = subproblem.operators->model.dimension() == 1 && elements.size() < 32;
  parallel_for(std::ssize(elements), small ? 1 : context.budget.threads, work);
  context.budget.work += sweep_work_;
}

Iterate Discretisation::zero() const {
  Iterate iterate{.parameters = subproblem.parameters};
  for (const Element& element : elements) {
    iterate.amplitudes.emplace_back(subproblem.operators->model.unknown_count(), element.waves->size());
    std::vector<Matrix>& jets = iterate.jets.emplace_back();
    for (const Block& block : element.blocks)
      jets.emplace_back(std::ssize(block.form->slots), block.points.size());
  }
  return iterate;
}

Iterate Discretisation::sample(const Guess& guess) const {
  Iterate iterate{.jets = BlockValues(elements.size()), .parameters = subproblem.parameters};
  for_each_cell("jets", [&](Index id) {
    for (const Block& block : elements[id].blocks)
      iterate.jets[id].push_back(guess(elements[id].cell, block.points, block.form->slots));
  });
  return iterate;
}

Iterate Discretisation::from_amplitudes(std::vector<Matrix> amplitudes,
                                        std::vector<double> parameters) const {
  Iterate iterate{BlockValues(elements.size()), std::move(amplitudes), std::move(parameters)};
  for_each_cell("jets", [&](Index id) {
    const Element& element = elements[id];
    for (const Block& block : element.blocks)
      iterate.jets[id].push_back(
          element.waves->evaluate(element.map, iterate.amplitudes[id], block.points, block.form->slots));
  });
  return iterate;
}

Residuals Discretisation::residuals(const Iterate& iterate) const {
  Residuals result{BlockValues(elements.size()), BlockValues(elements.size())};
  std::atomic<bool> finite = true;
  for_each_cell("residuals", [&](Index id) {
    for (std::size_t b = 0; b < elements[id].blocks.size(); ++b) {
      const Block& block = elements[id].blocks[b];
      Tape::Result found = run_block(block, iterate.jets[id][b], iterate.parameters);
      if (!all_finite(found.values) || !all_finite(found.partials)) {
        refuse_bad_data(subproblem.operators->model, block, found.values);
        finite = false;
      }
      result.values[id].push_back(std::move(found.values));
      result.partials[id].push_back(std::move(found.partials));
    }
  });
  const Points anywhere{elements[0].cell.box.dimension(), elements[0].cell.box.lo};
  result.relations = subproblem.operators->relations.tape.run(anywhere, Matrix(0, 1), iterate.parameters);
  result.finite = finite && all_finite(result.relations.values) && all_finite(result.relations.partials);
  return result;
}

ConstMatrixView Discretisation::values(const Iterate& iterate, Index cell) const {
  const Matrix& jets = iterate.jets[cell][0];
  const int unknowns = subproblem.operators->model.unknown_count();
  return jets.view().block(jets.rows() - unknowns, 0, unknowns, jets.cols());
}

std::vector<Moments> Discretisation::moments(const Iterate& iterate) const {
  std::vector<Moments> result(subproblem.operators->model.unknown_count());
  for (Index id = 0; id < std::ssize(elements); ++id) {
    const ConstMatrixView u = values(iterate, id);
    for (Index k = 0; k < u.rows; ++k)
      result[k].add(moments_of({u.row(k), u.row(k) + u.cols}, elements[id].blocks[0].points.weights));
  }
  return result;
}

std::vector<double> Discretisation::means(const BlockValues& values) const {
  std::vector<double> totals(subproblem.operators->means.size());
  for (std::size_t id = 0; id < elements.size(); ++id) {
    const std::vector<double>& weights = elements[id].blocks.back().points.weights;
    for (Index j = 0; j < std::ssize(totals); ++j)
      totals[j] += dot(values[id].back().row(j), weights.data(), std::ssize(weights));
  }
  return totals;
}

Field Discretisation::field(const Iterate& iterate) const {
  std::vector<Patch> patches;
  for (std::size_t id = 0; id < elements.size(); ++id)
    patches.push_back({elements[id].cell.box, elements[id].map, elements[id].waves, iterate.amplitudes[id]});
  return Field(std::move(patches));
}

}  // namespace jetspan::detail::least_squares
