#include "solve/networks/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "jetspan/errors.h"

namespace jetspan::detail::networks {
namespace {

constexpr int max_width = 20'000, max_layers = 100, max_points = 10'000'000, max_steps = 1'000'000'000;
constexpr Index max_parameters = 20'000'000;

std::string name_of(Method method) {
  switch (method) {
    case Method::elm: return "elm";
    case Method::pielm: return "pielm";
    case Method::rbf: return "rbf";
    case Method::pinn: return "pinn";
    case Method::lbpinn: return "lbpinn";
    default: return "basis";
  }
}

void check_count(std::string_view name, std::optional<int> value, int least, int most) {
  if (value && (*value < least || *value > most))
    throw InputError(fmt::format("solver.{} is {}; it must be from {} to {}", name, *value, least, most));
}

void check_positive(std::string_view name, std::optional<double> value) {
  if (value && !(*value > 0 && std::isfinite(*value)))
    throw InputError(fmt::format("solver.{} is {}; it must be positive and finite", name, *value));
}

void check_ranges(const NetworkOptions& given) {
  if (given.hidden) {
    if (given.hidden->size() > max_layers)
      throw InputError(fmt::format("solver.hidden has {} layers; it may have at most {}",
                                   given.hidden->size(), max_layers));
    for (const int width : *given.hidden) check_count("hidden", width, 1, max_width);
  }
  if (given.centers)
    for (const int count : *given.centers) check_count("centers", count, 1, max_width);
  check_count("basis_size", given.basis_size, 1, max_width);
  check_count("points", given.points, 1, max_points);
  check_count("boundary_points", given.boundary_points, 1, max_points);
  check_count("initial_points", given.initial_points, 1, max_points);
  check_count("adam_steps", given.adam_steps, 0, max_steps);
  check_count("lbfgs_steps", given.lbfgs_steps, 0, max_steps);
  check_count("lm_steps", given.lm_steps, 0, max_steps);
  check_count("resample_every", given.resample_every, 0, max_steps);
  check_positive("first_layer_scale", given.first_layer_scale);
  check_positive("learning_rate", given.learning_rate);
  check_positive("shape", given.shape);
  check_positive("imq_power", given.imq_power);
  if (given.loss_weights)
    for (const double weight : *given.loss_weights) check_positive("loss_weights", weight);
  if (given.stop_ratio && !(*given.stop_ratio >= 0 && *given.stop_ratio < 1))
    throw InputError(
        fmt::format("solver.stop_ratio is {}; it must be at least 0 and below 1", *given.stop_ratio));
}

void refuse_unsupported(const Model& model, const std::string& method) {
  const auto refuse = [&](const Source& source, std::string_view what) {
    throw InputError(fmt::format("{}{}method {} cannot solve {}; use method auto", source.place,
                                 source.place.empty() ? "" : ": ", method, what));
  };
  if (model.eigen) refuse(model.eigen->source, "an eigenproblem ([eigen])");
  if (model.auto_feature) refuse(*model.auto_feature, model.auto_feature->text);
  if (model.curved_flux_jump)
    refuse(*model.curved_flux_jump,
           "a jump in a coefficient under diff: one smooth network cannot have the kink");
  for (const Break& plane : model.breaks)
    if (!plane.matchings.empty())
      refuse(
          model.equations.front().source,
          fmt::format("a point load (delta) or a jump in a coefficient under diff, as at {} = {}: one smooth "
                      "network cannot have the kink",
                      model.coordinates[plane.axis], plane.position));
}

std::vector<std::string> unused_settings(const Options& options, const Settings& settings) {
  const NetworkOptions& given = options.network;
  const bool radial = options.method == Method::rbf, trained = options.method != Method::elm;
  std::vector<std::string> notes;
  const auto note = [&](std::string_view name, bool is_set, bool is_used) {
    if (is_set && !is_used)
      notes.push_back(fmt::format("solver.{} has no effect on method {}", name, settings.method));
  };
  note("basis_size", given.basis_size.has_value(), settings.least_squares);
  note("adam_steps", given.adam_steps.has_value(), trained);
  note("learning_rate", given.learning_rate.has_value(), trained);
  note("stop_ratio", given.stop_ratio.has_value(), trained);
  note("lbfgs_steps", given.lbfgs_steps.has_value(), trained);
  note("lm_steps", given.lm_steps.has_value(), trained);
  note("resample_every", given.resample_every.has_value(), trained);
  note("rbf", given.rbf.has_value(), radial);
  note("centers", given.centers.has_value(), radial);
  note("shape", given.shape.has_value(), radial);
  note("imq_power", given.imq_power.has_value(), radial);
  note("learn_rbf", given.learn_rbf.has_value(), radial);
  note("whiten_rbf", given.whiten_rbf.has_value(), radial);
  return notes;
}

void choose_radial_layer(const NetworkOptions& given, Settings& settings) {
  Architecture& shape = settings.architecture;
  settings.centers = given.centers.value_or(std::vector{5});
  if (settings.centers.size() == 1) settings.centers = std::vector(shape.inputs, settings.centers[0]);
  if (std::ssize(settings.centers) != shape.inputs)
    throw InputError(
        fmt::format("solver.centers has {} counts; give one, or one for each of the {} coordinates",
                    settings.centers.size(), shape.inputs));
  double total = 1;
  for (const int count : settings.centers) total *= count;
  if (total > max_width)
    throw InputError(fmt::format("solver.centers makes a grid of {:.0f} centres; it may have at most {}",
                                 total, max_width));
  shape.centers = static_cast<int>(total);
  shape.radial = given.rbf.value_or(RadialFunction::gaussian);
  shape.imq_power = given.imq_power.value_or(0.5);
  settings.shape = given.shape.value_or(1);
  settings.learn_rbf = given.learn_rbf.value_or(false);
  settings.whiten_rbf = given.whiten_rbf.value_or(true);
}

void choose_network(const Options& options, Settings& settings) {
  const NetworkOptions& given = options.network;
  Architecture& shape = settings.architecture;
  if (settings.least_squares) {
    shape.widths = given.hidden.value_or(std::vector(options.method == Method::basis ? 4 : 0, 100));
    shape.widths.push_back(given.basis_size.value_or(600));
    shape.activation = given.activation.value_or(Activation::sin);
    settings.first_layer_scale = given.first_layer_scale;
  } else {
    shape.widths = given.hidden.value_or(std::vector(5, 20));
    if (shape.widths.empty())
      throw InputError(
          fmt::format("solver.hidden is empty; method {} needs at least one layer", settings.method));
    shape.activation = given.activation.value_or(Activation::tanh);
    settings.first_layer_scale = given.first_layer_scale.value_or(1);
  }
  if (options.method == Method::rbf) choose_radial_layer(given, settings);
  if (shape.parameter_count() > max_parameters)
    throw InputError(
        fmt::format("the network has {} parameters; it may have at most {}. Make solver.hidden smaller",
                    shape.parameter_count(), max_parameters));
}

void choose_points(const NetworkOptions& given, Settings& settings) {
  // A side of a cube of n points in d dimensions has n^((d-1)/d). The boundary is sampled more densely.
  const double dimension = settings.architecture.inputs;
  const auto counts = [&](int interior, double density) {
    const double side = density * std::pow(interior, (dimension - 1) / dimension);
    const auto share = [&](double count) {
      return static_cast<int>(std::min<double>(std::ceil(count), interior));
    };
    return PointCounts{given.points.value_or(interior),
                       given.boundary_points.value_or(share(2 * dimension * side)),
                       given.initial_points.value_or(share(side))};
  };
  settings.training_points = settings.least_squares ? counts(400, 1) : counts(2000, 2);
  settings.solving_points = counts(std::max(500, 5 * settings.architecture.widths.back()), 4);
  settings.sampling = given.sampling.value_or(Sampling::halton);
  settings.loss_weights = given.loss_weights.value_or(settings.loss_weights);
}

void choose_training(const NetworkOptions& given, Settings& settings) {
  settings.adam_steps = given.adam_steps.value_or(1000);
  settings.learning_rate = given.learning_rate.value_or(1e-3);
  settings.stop_ratio = given.stop_ratio.value_or(settings.least_squares ? 1e-3 : 0);
  settings.lm_steps = given.lm_steps.value_or(0);
  // Levenberg-Marquardt needs only a rough start, and then gains far more in the same time.
  settings.lbfgs_steps = given.lbfgs_steps.value_or(settings.least_squares  ? 0
                                                    : settings.lm_steps > 0 ? 300
                                                                            : 20'000);
  settings.raise_conditions = !given.loss_weights && !settings.learn_weights;
  settings.resample_every = given.resample_every.value_or(settings.least_squares ? 0 : 500);
}

}  // namespace

Settings resolve_settings(const Model& model, const Options& options) {
  Settings settings;
  settings.method = name_of(options.method);
  refuse_unsupported(model, settings.method);
  check_ranges(options.network);
  settings.learn_weights = options.method == Method::lbpinn;
  settings.least_squares =
      options.method != Method::rbf && options.method != Method::pinn && !settings.learn_weights;
  settings.architecture.inputs = model.dimension();
  choose_network(options, settings);
  choose_points(options.network, settings);
  if (options.method != Method::elm) choose_training(options.network, settings);
  settings.notes = unused_settings(options, settings);
  return settings;
}

}  // namespace jetspan::detail::networks
