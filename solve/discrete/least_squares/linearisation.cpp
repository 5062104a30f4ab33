#include "solve/discrete/least_squares/linearisation.h"

#include <algorithm>

#include "core/disjoint_sets.h"
#include "solve/discrete/least_squares/moment_weights.h"

namespace jetspan::detail::least_squares {
namespace {

/// Keeps shared unknowns that nothing determines finite. Their columns have entries of size 1.
constexpr double shared_ridge = 1e-14;

/// Whether this side of an interface counts as plus in the difference between the sides.
bool leads(const Block& interface, Index cell, Index block) {
  return std::pair(cell, block) < std::pair<Index, Index>(interface.other_cell, interface.other_block);
}

void add_to(std::span<double> total, std::span<const double> more) {
  for (std::size_t i = 0; i < total.size(); ++i) total[i] += more[i];
}

}  // namespace

Index Linearisation::Layout::first_column(int group) const {
  return first_columns[std::find(groups.begin(), groups.end(), group) - groups.begin()];
}

Linearisation::Linearisation(const Discretisation& space, const Residuals& at,
                             const std::vector<double>& typical, Weighting weighting)
    : space_(space),
      operators_(*space.subproblem.operators),
      partials_(at.partials),
      moment_weights_(space.elements.size()),
      relations_(at.relations),
      layouts_(space.elements.size()),
      group_sizes_(space.face_count) {
  for (std::size_t id = 0; id < space.elements.size(); ++id)
    scales_.push_back(
        local_scales(operators_, space.elements[id].cell, at.values[id][0], at.partials[id][0], typical));
  choose_weights(at);
  for (Index id = 0; id < std::ssize(layouts_) && weighting == Weighting::for_accuracy; ++id)
    favour_accuracy(id);
  choose_parameter_scales();
  group_sizes_.push_back(std::ssize(operators_.free_parameters));
  link_cells();
  for (Index id = 0; id < std::ssize(layouts_); ++id) lay_out(id);
  factorise();
}

/// The place among the free parameters of what a partial derivative is taken by, or -1.
int Linearisation::free_place(const Tape& tape, const Tape::Partial& partial) const {
  const std::vector<int>& free = operators_.free_parameters;
  const auto found = std::find(free.begin(), free.end(), partial.input - std::ssize(tape.slots()));
  return found == free.end() ? -1 : static_cast<int>(found - free.begin());
}

bool Linearisation::reads_free_parameters(const Block& block) const {
  const Tape& tape = block.form->tape;
  return std::any_of(tape.partials().begin(), tape.partials().end(),
                     [&](const Tape::Partial& partial) { return free_place(tape, partial) >= 0; });
}

void Linearisation::link_cells() {
  if (operators_.means.empty()) return;
  DisjointSets linked(layouts_.size());
  const auto link = [&](int a, int b) {
    if (!linked.join(a, b)) return;
    layouts_[a].links.emplace_back(group_sizes_.size(), 1.0);
    layouts_[b].links.emplace_back(group_sizes_.size(), -1.0);
    group_sizes_.push_back(std::ssize(operators_.means));
  };
  for (int id = 0; id < std::ssize(layouts_); ++id)
    for (const Block& block : space_.elements[id].blocks)
      if (block.kind == Block::Kind::interface) link(id, block.other_cell);
  for (int id = 1; id < std::ssize(layouts_); ++id) link(id - 1, id);  // Parts that share no face.
}

/// The first cell also takes the relations, and the means' own columns.
void Linearisation::lay_out(Index cell) {
  Layout& layout = layouts_[cell];
  const std::vector<Block>& blocks = space_.elements[cell].blocks;
  layout.first_rows.resize(blocks.size());
  bool has_parameters = cell == 0 && !operators_.free_parameters.empty();
  for (const bool coupled : {false, true}) {
    layout.own_rows = layout.rows;
    for (Index b = 0; b < std::ssize(blocks); ++b) {
      const Block& block = blocks[b];
      const bool shares_face = block.kind == Block::Kind::interface && block.other_cell != cell;
      const bool totals = block.kind == Block::Kind::integrands;
      if (coupled != (shares_face || totals || reads_free_parameters(block))) continue;
      has_parameters = has_parameters || reads_free_parameters(block);
      if (block.kind == Block::Kind::interface && !shares_face && !leads(block, cell, b)) {
        layout.first_rows[b] = layout.first_rows[block.other_block];  // One row holds the sides' difference.
        continue;
      }
      const Index rows = block.form->tape.output_count() * (totals ? 1 : block.points.size());
      layout.first_rows[b] = layout.rows;
      layout.rows += rows;
      if (shares_face) group_sizes_[layout.groups.emplace_back(block.face)] = rows;
    }
  }
  if (cell == 0) layout.rows += std::ssize(relation_weights_);
  if (has_parameters) layout.groups.push_back(space_.face_count);
  for (const auto& [group, sign] : layout.links) layout.groups.push_back(group);
  layout.first_columns = {0};
  for (const int group : layout.groups)
    layout.first_columns.push_back(layout.first_columns.back() + group_sizes_[group]);
}

PatchRows Linearisation::rows_of(Index cell) const {
  const Discretisation::Element& element = space_.elements[cell];
  const Layout& layout = layouts_[cell];
  PatchRows patch{.waves = element.waves,
                  .unknowns = operators_.model.unknown_count(),
                  .own_rows = layout.own_rows,
                  .rows = layout.rows,
                  .shared_columns = layout.first_columns.back(),
                  .groups = layout.groups};
  // The waves are nearly dependent. The ridge is a share of the norm that the rows would have as values.
  patch.ridge = 1e-16 * std::sqrt(static_cast<double>(patch.rows * patch.own_columns()));

  const bool has_parameters = std::count(layout.groups.begin(), layout.groups.end(), space_.face_count) > 0;
  Matrix by_parameters(has_parameters ? layout.rows : 0, std::ssize(parameter_scales_));
  for (Index b = 0; b < std::ssize(element.blocks); ++b) {
    const Block& block = element.blocks[b];
    Matrix weights = weights_[cell][b];
    const bool alone = block.other_cell == cell;
    if (alone && !leads(block, cell, b))
      for (double& weight : weights.values()) weight = -weight;
    PatchRows::Run& run = patch.runs.emplace_back(
        linearised_run(block, partials_[cell][b], weights, element.map, scales_[cell]));
    run.first_row = layout.first_rows[b];
    run.moment_weights = moment_weights_[cell][b];
    if (reads_free_parameters(block))
      add_parameter_columns(block, partials_[cell][b], weights, run, by_parameters);
    for (Index i = 0; block.kind == Block::Kind::interface && !alone && i < std::ssize(weights.values()); ++i)
      patch.entries.push_back({run.first_row + i, layout.first_column(block.face) + i, -1});
  }
  add_totals(cell, patch, by_parameters);
  for (Index i = 0; i < by_parameters.rows(); ++i)
    for (Index j = 0; j < by_parameters.cols(); ++j)
      if (by_parameters(i, j) != 0)
        patch.entries.push_back({i, layout.first_column(space_.face_count) + j, by_parameters(i, j)});
  return patch;
}

void Linearisation::add_parameter_columns(const Block& block, const Matrix& partials, const Matrix& weights,
                                          const PatchRows::Run& run, Matrix& by_parameters) const {
  const Tape& tape = block.form->tape;
  const Index count = block.points.size();
  Matrix rows(run.outputs * count, by_parameters.cols());
  for (Index p = 0; p < partials.rows(); ++p) {
    const int place = free_place(tape, tape.partials()[p]), output = tape.partials()[p].output;
    for (Index i = 0; place >= 0 && i < count; ++i)
      rows(output * count + i, place) += partials(p, i) * weights(output, i) * parameter_scales_[place];
  }
  apply_moment_weights(run.moment_weights, rows);
  for (Index i = 0; i < rows.rows(); ++i)
    for (Index j = 0; j < rows.cols(); ++j)
      by_parameters(run.first_row + (run.summed ? i / count : i), j) += rows(i, j);
}

/// The shared columns of the cell's last rows: one for each mean, then the relations.
void Linearisation::add_totals(Index cell, PatchRows& patch, Matrix& by_parameters) const {
  const Layout& layout = layouts_[cell];
  const std::vector<int>& free = operators_.free_parameters;
  const Index means = std::ssize(mean_weights_);
  const Index first = layout.rows - means - (cell == 0 ? std::ssize(relation_weights_) : 0);
  for (Index j = 0; j < means; ++j) {
    for (const auto& [group, sign] : layout.links)
      patch.entries.push_back({first + j, layout.first_column(group) + j, sign});
    const Index place = std::find(free.begin(), free.end(), operators_.means[j]) - free.begin();
    if (cell == 0) by_parameters(first + j, place) -= mean_weights_[j] * parameter_scales_[place];
  }
  const Tape& tape = operators_.relations.tape;
  for (Index p = 0; cell == 0 && p < relations_.partials.rows(); ++p) {
    const int place = free_place(tape, tape.partials()[p]), output = tape.partials()[p].output;
    if (place >= 0)
      by_parameters(first + means + output, place) =
          relations_.partials(p, 0) * relation_weights_[output] * parameter_scales_[place];
  }
}

void Linearisation::factorise() {
  Context& context = space_.context;
  PatchSystem system{std::vector<PatchRows>(layouts_.size()), group_sizes_, shared_ridge};
  space_.for_each_cell("describe rows", [&](Index id) {
    const std::vector<Block>& blocks = space_.elements[id].blocks;
    for (std::size_t b = 0; b < blocks.size(); ++b)
      moment_weights_[id].push_back(blocks[b].kind == Block::Kind::integrands
                                        ? Matrix()
                                        : moment_weights_of(blocks[b].points, weights_[id][b]));
    system.patches[id] = rows_of(id);
  });
  factors_ = context.solver->factorise(std::move(system), context.budget.monitor,
                                       [&context] { context.budget.check_time(); });
  context.budget.work += factors_->flops();
}

Linearisation::RightHandSide Linearisation::zero_rhs() const {
  RightHandSide rhs{weights_, std::vector<double>(mean_weights_.size()),
                    std::vector<double>(relation_weights_.size())};
  for (std::vector<Matrix>& blocks : rhs.blocks)
    for (Matrix& block : blocks) std::fill(block.values().begin(), block.values().end(), 0.0);
  return rhs;
}

Linearisation::RightHandSide Linearisation::rhs_against(const Residuals& residuals,
                                                        const std::vector<double>& parameters) const {
  RightHandSide rhs{residuals.values};
  for (std::vector<Matrix>& blocks : rhs.blocks)
    for (Matrix& block : blocks)
      for (double& value : block.values()) value = -value;
  for (const int p : operators_.means) rhs.means.push_back(parameters[p]);
  for (const double value : residuals.relations.values.values()) rhs.relations.push_back(-value);
  return rhs;
}

Linearisation::RightHandSide Linearisation::rhs_of_parameter(const Residuals& residuals,
                                                             int parameter) const {
  RightHandSide rhs = zero_rhs();
  const auto fill = [&](const Tape& tape, const Matrix& partials, MatrixView to) {
    for (Index p = 0; p < partials.rows(); ++p) {
      if (tape.partials()[p].input != std::ssize(tape.slots()) + parameter) continue;
      for (Index i = 0; i < to.cols; ++i) to(tape.partials()[p].output, i) = -partials(p, i);
    }
  };
  for (std::size_t id = 0; id < layouts_.size(); ++id)
    for (std::size_t b = 0; b < rhs.blocks[id].size(); ++b)
      fill(space_.elements[id].blocks[b].form->tape, residuals.partials[id][b], rhs.blocks[id][b]);
  fill(operators_.relations.tape, residuals.relations.partials,
       {rhs.relations.data(), std::ssize(rhs.relations), 1, 1});
  return rhs;
}

Linearisation::LinearSolution Linearisation::solve(const RightHandSide& rhs) const {
  const PhaseTimer timer(space_.context.budget.monitor, "substitute");
  std::vector<std::vector<double>> sides(layouts_.size());
  for (Index id = 0; id < std::ssize(layouts_); ++id) {
    sides[id].resize(layouts_[id].rows);
    const std::vector<Block>& blocks = space_.elements[id].blocks;
    for (Index b = 0; b < std::ssize(blocks); ++b) {
      const Block& block = blocks[b];
      const bool alone = block.other_cell == id;
      if (block.kind == Block::Kind::integrands || (alone && !leads(block, id, b))) continue;
      const std::span<const double> values = rhs.blocks[id][b].values(), weights = weights_[id][b].values();
      for (std::size_t i = 0; i < values.size(); ++i) {
        // The face's unknowns absorb what both sides have in common, so each takes half of the difference.
        const double value =
            block.kind != Block::Kind::interface ? values[i]
                                                 : (alone ? 1 : 0.5) *
                                                       (values[i] -
                                                        rhs.blocks[block.other_cell][block.other_block]
                                                            .values()[i]);
        sides[id][layouts_[id].first_rows[b] + i] = value * weights[i];
      }
      apply_moment_weights(moment_weights_[id][b],
                           {&sides[id][layouts_[id].first_rows[b]], std::ssize(values), 1, 1});
    }
  }
  const std::vector<double> totals = space_.means(rhs.blocks);
  auto last = sides[0].end() - std::ssize(totals) - std::ssize(rhs.relations);
  for (std::size_t j = 0; j < totals.size(); ++j) *last++ = (totals[j] + rhs.means[j]) * mean_weights_[j];
  for (std::size_t j = 0; j < rhs.relations.size(); ++j) *last++ = rhs.relations[j] * relation_weights_[j];

  SharedSolution solution = factors_->solve(std::move(sides));
  LinearSolution linear{.parameters = std::vector<double>(operators_.model.parameters.size()),
                        .residual = std::move(solution.leftover)};
  for (std::size_t id = 0; id < layouts_.size(); ++id) {
    Matrix& amplitudes =
        linear.amplitudes.emplace_back(operators_.model.unknown_count(), space_.elements[id].waves->size());
    for (Index k = 0; k < amplitudes.rows(); ++k)
      for (Index j = 0; j < amplitudes.cols(); ++j)
        amplitudes(k, j) = solution.own[id][k * amplitudes.cols() + j] * scales_[id].unknowns[k];
  }
  for (std::size_t place = 0; place < parameter_scales_.size(); ++place)
    linear.parameters[operators_.free_parameters[place]] =
        solution.shared[space_.face_count][place] * parameter_scales_[place];
  return linear;
}

Iterate Linearisation::corrected(const Iterate& iterate, const Residuals& residuals) const {
  RightHandSide rhs = rhs_against(residuals, iterate.parameters);
  // An iterate from another basis cannot be added to, so solve for whole amplitudes, not for their change.
  for (std::size_t id = 0; id < layouts_.size() && iterate.amplitudes.empty(); ++id)
    for (std::size_t b = 0; b < partials_[id].size(); ++b)
      add_to(rhs.blocks[id][b].values(),
             space_.elements[id].blocks[b].symbol(partials_[id][b]).apply(iterate.jets[id][b]).values());
  LinearSolution linear = solve(rhs);
  for (std::size_t id = 0; id < iterate.amplitudes.size(); ++id)
    add_to(linear.amplitudes[id].values(), iterate.amplitudes[id].values());
  add_to(linear.parameters, iterate.parameters);
  return space_.from_amplitudes(std::move(linear.amplitudes), std::move(linear.parameters));
}

}  // namespace jetspan::detail::least_squares
