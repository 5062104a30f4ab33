// What a solution's pictures and VTK files show.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/evaluator.h"
#include "api/stated_range.h"
#include "core/sampling.h"
#include "io/files.h"
#include "io/output.h"
#include "io/plot/plot.h"
#include "io/plot/vtk.h"
#include "io/solution_file.h"
#include "jetspan/files.h"
#include "jetspan/problem.h"

namespace jetspan {
namespace {

using detail::Quantity;

/// A complex value gives its parts and its modulus. A real vector stays whole.
void add_quantities(const std::string& name, std::vector<Evaluation::Column> columns,
                    std::vector<Quantity>& all) {
  const auto length = [](std::vector<double> sum, const std::vector<double>& part) {
    std::ranges::transform(sum, part, sum.begin(), [](double a, double b) { return std::hypot(a, b); });
    return sum;
  };
  if (columns[0].name == name + "[1]" && std::ranges::none_of(columns, &Evaluation::Column::is_complex)) {
    Quantity& vector = all.emplace_back(Quantity{name, std::vector<double>(columns[0].re.size())});
    for (Evaluation::Column& column : columns) {
      vector.values = length(std::move(vector.values), column.re);
      vector.components.push_back(std::move(column.re));
    }
    return;
  }
  for (const Evaluation::Column& column : columns)
    if (column.is_complex)
      all.insert(all.end(), {{column.name + "_re", column.re},
                             {column.name + "_im", column.im},
                             {column.name + "_abs", length(column.re, column.im)}});
    else
      all.push_back({column.name, column.re});
}

detail::Quantities quantities_of(const Solution& solution, std::vector<Expr> expressions, int threads) {
  return [&solution, threads, expressions = std::move(expressions)](std::size_t mode,
                                                                    const detail::Points& points) {
    std::vector<Quantity> all;
    if (expressions.empty()) return all;
    Evaluation values = solution.evaluate(expressions, points.coordinates,
                                          {.mode = static_cast<int>(mode) + 1, .threads = threads});
    auto next = values.columns.begin();
    for (const Expr& expression : expressions) {
      const auto first = next;
      const auto is_later_part = [&](const std::string& name) {
        return name.starts_with(expression.text() + "[") && name != first->name;
      };
      for (++next;
           first->name != expression.text() && next != values.columns.end() && is_later_part(next->name);)
        ++next;
      add_quantities(expression.text(), {std::make_move_iterator(first), std::make_move_iterator(next)}, all);
    }
    return all;
  };
}

std::map<int, double> held_axes(const detail::Model& model, const PlotOptions& options) {
  std::map<int, double> held;
  detail::Box slice = model.domain.bounds();
  for (const auto& [name, value] : options.at) {
    const int axis = static_cast<int>(std::ranges::find(model.coordinates, name) - model.coordinates.begin());
    if (axis == model.dimension())
      throw InputError(fmt::format("cannot hold '{}' in a picture: the coordinates are {}", name,
                                   fmt::join(model.coordinates, ", ")));
    if (!held.emplace(axis, value).second)
      throw InputError(fmt::format("{} is held twice in a picture", name));
    if (!(slice.lo[axis] <= value && value <= slice.hi[axis]))
      throw InputError(fmt::format("cannot draw at {} = {}: it runs from {} to {}", name, value,
                                   slice.lo[axis], slice.hi[axis]));
  }
  if (std::ssize(held) == model.dimension())
    throw InputError(
        "with every coordinate held there is nothing to draw; evaluate the solution at that point instead");
  return held;
}

/// What a scene is drawn on. Where a range is mapped, that is a plain box in the stated coordinates, with no
/// patches.
class Canvas {
 public:
  explicit Canvas(const detail::Solved& solved) : solved_(solved) {
    require_field(solved);
    const detail::Model& own = solved.problem->model;
    if (own.maps.empty()) return;
    detail::Model& model = model_.emplace(own);
    const detail::Box box = stated_bounds(solved);
    std::vector<detail::Range> ranges = own.domain.ranges();
    for (int axis = own.domain.shape_dimension(); axis < own.dimension(); ++axis)
      ranges[axis - own.domain.shape_dimension()].interval = {box.lo[axis], box.hi[axis]};
    model.domain = detail::Domain(own.domain.shape(), std::move(ranges));
    model.observations.clear();
    modes_.assign(solved.outcome.modes.size(), {detail::Field({{.region = box}})});
  }

  const detail::Model& model() const { return model_ ? *model_ : solved_.problem->model; }
  std::span<const detail::Mode> modes() const { return model_ ? modes_ : solved_.outcome.modes; }

 private:
  const detail::Solved& solved_;
  std::optional<detail::Model> model_;
  std::vector<detail::Mode> modes_;
};

detail::Scene scene_of(const Solution& solution, const detail::Solved& solved, const Canvas& canvas,
                       const std::vector<Expr>& expressions, const PlotOptions& options) {
  const detail::Compiled& problem = *solved.problem;
  detail::Scene scene{canvas.model(), canvas.modes(), solved.outcome.summary, problem.description.title};
  scene.shown = quantities_of(solution, expressions, options.threads);
  scene.space = problem.scope.space();
  scene.held = held_axes(canvas.model(), options);
  scene.shows_patches = options.expressions.empty() && !options.deform && problem.model.maps.empty();
  if (options.deform) {
    scene.shift = quantities_of(solution, {*options.deform}, options.threads);
    if (scene.shift(0, {problem.model.dimension()})[0].components.empty())
      throw InputError(fmt::format("cannot deform by '{}': it must be a real vector, such as [u, v]",
                                   options.deform->text()));
  }
  return scene;
}

/// With each fitted field and its standard error.
std::vector<Expr> unknowns_of(const detail::Solved& solved) {
  const detail::Description& description = solved.problem->description;
  std::vector<Expr> all;
  for (const detail::Text& name : description.unknowns) all.emplace_back(name.value);
  for (const detail::FieldEntry& field : description.fields)
    if (!field.coordinates.empty() && solved.outcome.modes[0].spread.rows() > 0)
      all.insert(all.end(), {field.name.value, standard_error(Expr(field.name.value))});
  return all;
}

/// Of the outputs that are functions of one coordinate. So are those of `expressions` that are, if others are
/// not: they leave that list.
std::vector<detail::Panel> curves_of(const detail::Solved& solved, std::vector<Expr>& expressions,
                                     int threads) {
  constexpr int steps = 160;
  const detail::Compiled& problem = *solved.problem;
  const detail::Box& bounds = problem.model.domain.bounds();
  const detail::Box shown = stated_bounds(solved);
  detail::Evaluator evaluator(problem, solved.outcome.modes[0], detail::checked_threads(threads), 0, 1e-3);
  std::vector<detail::Panel> panels;
  const auto add_curve = [&](const std::string& name, detail::NodeId node) {
    const detail::Axes axes = evaluator.dependence(node);
    if (detail::axis_count(axes) != 1) return false;
    const int axis = detail::first_axis(axes);
    const bool reads_fields = evaluator.graph().uses(node).fields;
    detail::Series curve;
    detail::Random random(1);
    std::vector<double> at =
        reads_fields ? sample_interior(problem.model.domain, 1, Sampling::halton, random).coordinates
                     : bounds.hi;
    for (int step = 0; step <= steps; ++step) {
      at[axis] = std::lerp(bounds.lo[axis], bounds.hi[axis], static_cast<double>(step) / steps);
      const double position = evaluator.stated_point(at)[axis];
      if (position < shown.lo[axis] || position > shown.hi[axis]) continue;
      curve.points.push_back(
          {position, reads_fields ? evaluator.run({node}, at).rows[0][0] : evaluator.read(node, at).value});
    }
    panels.push_back(detail::family_panel({name, {curve}}, problem.model.coordinates[axis]));
    return true;
  };
  if (problem.model.dimension() > 1 && !problem.model.complex && !problem.model.eigen) {
    for (std::size_t k = 0; k < expressions.size() && expressions.size() > 1;)
      if (add_curve(expressions[k].text(),
                    evaluator.translate(expressions[k], solved.has_callbacks)[0].first.re))
        expressions.erase(expressions.begin() + static_cast<std::ptrdiff_t>(k));
      else
        ++k;
  }
  for (const detail::Output& output : problem.outputs) add_curve(output.name, output.node);
  return panels;
}

}  // namespace

std::string Solution::svg(const PlotOptions& options) const {
  const Canvas canvas(*solved_);
  std::vector<Expr> own = options.expressions.empty() ? unknowns_of(*solved_) : std::vector<Expr>();
  const std::vector<detail::Panel> curves = curves_of(*solved_, own, options.threads);
  return plot_svg(scene_of(*this, *solved_, canvas, own.empty() ? options.expressions : own, options),
                  curves);
}

void Solution::save_svg(const std::filesystem::path& path, const PlotOptions& options) const {
  check_outputs(*this, {.svg = path});
  detail::write_file(path, svg(options));
}

void Solution::save_vtk(const std::filesystem::path& path, const PlotOptions& options) const {
  check_outputs(*this, {.vtk = path});
  const Canvas canvas(*solved_);
  std::vector<Expr> expressions = unknowns_of(*solved_), regions;
  const auto add = [&](const Expr& more) {
    if (std::ranges::find(expressions, more.text(), &Expr::text) == expressions.end())
      expressions.push_back(more);
  };
  std::ranges::for_each(options.expressions, add);
  if (options.deform) add(*options.deform);
  for (const std::string& name : solved_->problem->scope.tested_shapes())
    regions.emplace_back(fmt::format("inside({})", name));
  detail::Scene scene = scene_of(*this, *solved_, canvas, expressions, options);
  scene.regions = [&, tests = quantities_of(*this, regions, options.threads)](std::size_t mode,
                                                                              const detail::Points& points) {
    std::vector<Quantity> all = tests(mode, points);
    for (std::size_t k = 0; k < all.size(); ++k)
      all[k].name = "in " + solved_->problem->scope.tested_shapes()[k];
    return all;
  };
  write_vtk(scene, path.filename().string(), [&](const std::string& name, const std::string& content) {
    detail::write_file(path.parent_path() / name, content);
  });
}

void save_sweep_svg(const std::filesystem::path& path, const Problem& problem,
                    const std::vector<std::string>& names, const std::vector<SweepRow>& rows) {
  check_outputs(problem, {.svg = path});
  std::vector<detail::Family> families;
  std::size_t failed = 0;
  for (const SweepRow& row : rows) {
    const bool holds = row.summary.succeeded();
    failed += holds ? 0 : 1;
    const std::string label =
        fmt::format("{:.4g}", fmt::join(row.values.begin(), row.values.end() - 1, ", "));
    for (const auto& [name, value] : results_of(row.summary)) {
      auto family = std::ranges::find(families, name, &detail::Family::name);
      if (family == families.end()) family = families.insert(family, {name});
      if (family->series.empty() || family->series.back().label != label) family->series.push_back({label});
      family->series.back().points.push_back({row.values.back(), holds ? value : NAN});
    }
  }
  if (families.empty())
    throw InputError(
        "a picture of a sweep needs outputs, fitted constants or eigenvalues, and these solves gave none");
  std::vector<detail::Panel> panels;
  panels.reserve(families.size());
  for (const detail::Family& family : families) panels.push_back(detail::family_panel(family, names.back()));
  std::string subtitle = fmt::format("{} of {} solves succeeded", rows.size() - failed, rows.size());
  if (names.size() > 1)
    subtitle += fmt::format("; a curve for each {}", fmt::join(names.begin(), names.end() - 1, ", "));
  detail::write_file(path, figure_svg("Sweep of " + names.back(), subtitle, panels));
}

}  // namespace jetspan
