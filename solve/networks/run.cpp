#include "solve/networks/run.h"

#include <fmt/format.h>

#include <cmath>

#include "core/resources.h"
#include "jetspan/errors.h"
#include "nn/lbfgs.h"
#include "nn/network.h"

namespace jetspan::detail::networks {
namespace {

/// An even grid that reaches the bounds.
void place_centers(const Settings& settings, const Box& bounds, std::span<double> x) {
  const Architecture& shape = settings.architecture;
  for (int unit = 0; unit < shape.centers; ++unit) {
    int rest = unit;
    for (int axis = 0; axis < shape.inputs; ++axis) {
      const int count = settings.centers[axis];
      const double fraction = count > 1 ? (rest % count) / (count - 1.0) : 0.5;
      x[unit * shape.inputs + axis] = bounds.lo[axis] + fraction * bounds.width(axis);
      rest /= count;
    }
    x[shape.shapes_offset() + unit] = settings.shape;
  }
}

/// Refuses, before any work, settings whose largest arrays would pass the memory limit.
void check_memory(const Run& run) {
  const double machine = 1e-9 * usable_memory();
  const double limit = run.options.max_memory > 0 ? run.options.max_memory : machine / 2;
  const auto check = [&](double doubles, std::string_view what, std::string_view remedy) {
    if (8e-9 * doubles > limit)
      throw InputError(fmt::format("{} needs {:.3g} GB, and max_memory is {:.3g} GB; {}", what,
                                   8e-9 * doubles, limit, remedy));
  };
  const Settings& settings = run.settings;
  const auto parameters = static_cast<double>(run.layout.size());
  const auto basis = static_cast<double>(run.layout.balance_offset() - run.layout.output_offset());
  const auto rows = static_cast<double>(
      settings.training_points.interior * std::ssize(run.model.equations) +
      (settings.training_points.boundary + settings.training_points.initial) * run.layout.unknowns);
  if (settings.least_squares)
    check(4 * basis * basis, "the least-squares solve", "use a smaller solver.basis_size");
  if (settings.lm_steps >
      0)  // Two triangles, or a Jacobian that is far wider than tall with its Gram matrix.
    check(2 * rows < parameters ? rows * (rows + parameters) : 2 * parameters * parameters, "solver.lm_steps",
          "use a smaller network or fewer points");
  if (settings.lbfgs_steps > 0)
    check(2 * Lbfgs::default_memory * parameters, "solver.lbfgs_steps", "use a smaller network");
}

}  // namespace

Run::Run(const Model& problem, const Options& given, Device& where, Monitor& clock)
    : model(problem),
      options(given),
      device(where),
      monitor(clock),
      settings(resolve_settings(model, options)),
      terms(model) {
  const InputMap raw{std::vector(model.dimension(), 0.0), std::vector(model.dimension(), 1.0)};
  layout = {.architecture = settings.architecture,
            .map = settings.least_squares ? InputMap::onto_unit_box(model.domain.bounds()) : raw,
            .unknowns = model.unknown_count(),
            .scalars = static_cast<int>(model.parameters.size()),
            .balanced_terms = settings.learn_weights ? static_cast<int>(terms.terms().size()) : 0,
            .learn_radial = settings.learn_rbf};
  summary.notes = settings.notes;
  check_memory(*this);
}

bool Run::out_of_time(double share) {
  if (!monitor.should_stop(share)) return false;
  summary.cut_short = true;
  summary.message = monitor.was_cancelled() ? "the solve was cut short by a cancellation"
                                            : fmt::format("the solve was cut short by the time limit of {} s",
                                                          options.max_seconds);
  return true;
}

// A basis needs random biases, or its functions would all be odd: weights and biases are uniform within
// 1/sqrt(fan-in). Networks that are trained to the end start from Glorot's rule and zero biases.
std::vector<double> Run::initial_parameters(double first_layer_scale) const {
  const Architecture& shape = layout.architecture;
  std::vector<double> x(layout.size());
  place_centers(settings, model.domain.bounds(), x);
  Random numbers = random(Stream::weights);
  double* next = x.data() + shape.offset(0);
  const auto fill = [&](int fan_in, int fan_out, Index width, double scale) {
    const double limit = scale * std::sqrt(settings.least_squares ? 1.0 / fan_in : 6.0 / (fan_in + fan_out));
    for (Index i = 0; i < fan_in * width; ++i) *next++ = numbers.uniform(-limit, limit);
    for (Index i = 0; i < width; ++i) *next++ = settings.least_squares ? numbers.uniform(-limit, limit) : 0;
  };
  for (int layer = 0; layer < shape.depth(); ++layer)
    fill(shape.fan_in(layer), shape.widths[layer], shape.widths[layer], layer == 0 ? first_layer_scale : 1);
  for (int unknown = 0; unknown < layout.unknowns; ++unknown)
    fill(shape.widths.back(), layout.unknowns, 1, 1);
  for (const Parameter& parameter : model.parameters) *next++ = parameter.start;
  return x;
}

Patch Run::patch(std::span<const double> x) const {
  Matrix weights(layout.unknowns, layout.architecture.basis_size());
  std::copy(x.begin() + layout.output_offset(), x.begin() + layout.scalar_offset(), weights.row(0));
  return {model.domain.bounds(), layout.map,
          std::make_shared<Network>(layout.architecture,
                                    std::vector(x.begin(), x.begin() + layout.output_offset())),
          std::move(weights)};
}

double Run::forward_flops(std::span<const PointBlock> blocks) const {
  Index rows = 0;
  for (const PointBlock& block : blocks) rows += block.points.size() * block.formula->channels.size();
  return 2 * static_cast<double>(rows) *
         static_cast<double>(layout.scalar_offset() - layout.architecture.offset(0));
}

}  // namespace jetspan::detail::networks
