#include "core/problem/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace jetspan::detail {
namespace {

constexpr int max_threads = 1024;

template <class Network, class Visit>
void for_each_network_option(Network& network, const Visit& visit) {
  visit("hidden", network.hidden);
  visit("basis_size", network.basis_size);
  visit("activation", network.activation);
  visit("first_layer_scale", network.first_layer_scale);
  visit("points", network.points);
  visit("boundary_points", network.boundary_points);
  visit("initial_points", network.initial_points);
  visit("sampling", network.sampling);
  visit("adam_steps", network.adam_steps);
  visit("learning_rate", network.learning_rate);
  visit("stop_ratio", network.stop_ratio);
  visit("lbfgs_steps", network.lbfgs_steps);
  visit("lm_steps", network.lm_steps);
  visit("loss_weights", network.loss_weights);
  visit("resample_every", network.resample_every);
  visit("rbf", network.rbf);
  visit("centers", network.centers);
  visit("shape", network.shape);
  visit("imq_power", network.imq_power);
  visit("learn_rbf", network.learn_rbf);
  visit("whiten_rbf", network.whiten_rbf);
}

template <class Visit>
void for_each_option(Options& options, const Visit& visit) {
  visit("method", options.method);
  visit("tolerance", options.tolerance);
  visit("device", options.device);
  visit("threads", options.threads);
  visit("seed", options.seed);
  visit("max_seconds", options.max_seconds);
  visit("max_memory", options.max_memory);
  for_each_network_option(options.network, visit);
}

class SettingReader {
 public:
  SettingReader(const Setting& setting, Scope& scope) : setting_(setting), scope_(scope) {}

  template <class T>
  void read(std::optional<T>& target) {
    read(target.emplace());
  }
  void read(double& target) { target = scope_.number(single()); }
  void read(int& target) { target = whole(single()); }
  void read(bool& target) { target = choice({"false", "true"}) == 1; }
  void read(Method& target) { target = Method{choice({method_names.begin(), method_names.end()})}; }
  void read(DeviceKind& target) { target = DeviceKind{choice({"cpu", "cuda"})}; }
  void read(Activation& target) { target = Activation{choice({"sin", "cos", "tanh", "sigmoid", "swish"})}; }
  void read(Sampling& target) { target = Sampling{choice({"grid", "random", "halton"})}; }
  void read(RadialFunction& target) { target = RadialFunction{choice({"gaussian", "markoff", "imq"})}; }

  void read(std::uint64_t& target) {
    const std::string& digits = single().value;
    const char* end = digits.data() + digits.size();
    if (const auto result = std::from_chars(digits.data(), end, target);
        result.ec != std::errc() || result.ptr != end)
      target = whole(single());
  }

  void read(std::vector<int>& target) {
    for (const Text& value : setting_.values) target.push_back(whole(value));
  }

  void read(std::array<double, 4>& target) {
    if (setting_.values.size() != target.size())
      fail(setting_.name,
           fmt::format("{} needs four numbers: equation, boundary, initial, data", setting_.name.value));
    for (std::size_t k = 0; k < target.size(); ++k) target[k] = scope_.number(setting_.values[k]);
  }

 private:
  const Text& single() const {
    if (setting_.is_list)
      fail(setting_.name, fmt::format("{} takes one value, not a list", setting_.name.value));
    return setting_.values[0];
  }

  int whole(const Text& text) {
    const double value = scope_.number(text);
    if (value < 0 || value > 1e9 || value != std::floor(value))
      fail(text,
           fmt::format("{} is {}; it must be a whole number from 0 to 1e9", setting_.name.value, value));
    return static_cast<int>(value);
  }

  int choice(const std::vector<std::string>& names) const {
    const auto found = std::ranges::find(names, lower_case(single().value));
    if (found == names.end())
      fail(single(), fmt::format("{} is '{}'; it can be {}{}", setting_.name.value, single().value,
                                 fmt::join(names, ", "), suggestion(single().value, names)));
    return static_cast<int>(found - names.begin());
  }

  const Setting& setting_;
  Scope& scope_;
};

}  // namespace

Options read_settings(std::span<const Setting> settings, Scope& scope) {
  Options options;
  std::vector<std::string> known{"tolerance_for"};  // That one is read with the outputs.
  for_each_option(options, [&](std::string_view name, auto&) { known.emplace_back(name); });
  for (const Setting& setting : settings) {
    const std::string& wanted = setting.name.value;
    if (std::ranges::count(known, wanted) == 0)
      fail(setting.name, fmt::format("'{}' is no solver setting{}", wanted,
                                     suggestion_or_list(wanted, known, "the settings are")));
    for_each_option(options, [&](std::string_view name, auto& target) {
      if (name == wanted) SettingReader(setting, scope).read(target);
    });
    if (!setting.values.empty()) with_place(setting.values[0], 0, [&] { check_options(options); });
  }
  return options;
}

void check_options(const Options& options) {
  if (!(options.tolerance > 0 && options.tolerance < 1))
    throw InputError(fmt::format("tolerance is {}; it is a relative error, and must lie between 0 and 1",
                                 options.tolerance));
  if (options.threads < 0 || options.threads > max_threads)
    throw InputError(fmt::format("threads is {}; it must be from 1 to {}, or 0 for every core",
                                 options.threads, max_threads));
  if (!(options.max_seconds > 0))
    throw InputError(fmt::format("max_seconds is {}; it must be positive", options.max_seconds));
  if (!(options.max_memory >= 0))
    throw InputError(fmt::format("max_memory is {}; it must not be negative", options.max_memory));
}

std::vector<std::string_view> network_settings(const NetworkOptions& network) {
  std::vector<std::string_view> names;
  for_each_network_option(network, [&](std::string_view name, const auto& value) {
    if (value) names.push_back(name);
  });
  return names;
}

}  // namespace jetspan::detail
