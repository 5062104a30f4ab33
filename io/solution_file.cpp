#include "io/solution_file.h"
#include "core/problem/evolution.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/binary.h"
#include "io/multipole_numbers.h"
#include "io/problem_file.h"
#include "nn/learned_layer.h"
#include "nn/network.h"
#include "nn/waves.h"
#include "solve/basis/moving.h"
#include "solve/basis/stepped.h"

namespace jetspan::detail {
namespace {

constexpr std::string_view magic = "JETSPAN\n";
constexpr std::uint64_t format_version = 6;
constexpr std::size_t header_bytes = 32;
constexpr int most_time_degree = 100;

// FNV-1a. Each step is a bijection of the state, so any one changed byte changes the result.
std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325ULL;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3ULL;
  return hash;
}

// The file's records.
struct StoredCallback {
  std::string name;
  bool has_gradient = false;
};
struct StoredPiece {
  Polynomials::Record polynomials;
  std::vector<double> witness;
};
struct StoredBasis {
  std::optional<Architecture> architecture;  ///< Of a network; otherwise unset.
  std::vector<double> numbers;               ///< Its parameters, or the wave vectors.
  std::vector<StoredPiece> pieces;           ///< Of a weak patch.
  /// Of a basis through time: the earlier basis that it has in space, and its degree over one step.
  std::optional<std::array<int, 2>> step;
  std::string layer;  ///< Its name among `layers`, if it is one.
};
struct StoredPatch {
  Box region;
  InputMap map;
  int basis = 0;
  std::vector<double> weights;
  double error = 0;
};
struct StoredMode {
  std::vector<double> parameters;
  std::vector<StoredPatch> patches;
  std::vector<double> spread;
  int spread_rows = 0;
};
struct Stored {
  std::string title, problem;
  std::vector<StoredCallback> callbacks;
  Method method = Method::automatic;
  Summary summary;
  std::vector<StoredBasis> bases;
  std::vector<StoredMode> modes;
  /// If there are knots, all bases through time have these functions of it.
  std::vector<double> knots, history;
  int history_degree = 0;
  std::vector<double> lengths;  ///< Of the maps of the coordinates, if there are any.
};

template <class Stream>
void transfer(Stream& stream, Summary& summary) {
  stream.choice(summary.status, Status::finished);
  stream(summary.message, summary.notes);
  stream.maybe(summary.error_estimate, [&](auto& value) { stream(value); });
  stream(summary.residual, summary.seconds);
  stream.maybe(summary.error, [&](auto& error) { stream(error.l2, error.linf); });
  stream.list(summary.fitted,
              [&](auto& fitted) { stream(fitted.name, fitted.value, fitted.standard_error); });
  stream(summary.eigenvalues, summary.patches, summary.steps, summary.cut_short, summary.loss_history);
  stream.list(summary.profile, [&](auto& phase) { stream(phase.name, phase.seconds, phase.flops); });
}

template <class Stream>
void transfer(Stream& stream, Stored& stored, std::uint64_t version) {
  stream(stored.title, stored.problem);
  stream.list(stored.callbacks, [&](auto& callback) { stream(callback.name, callback.has_gradient); });
  stream.choice(stored.method, Method::lbpinn);
  transfer(stream, stored.summary);
  if (version > 1) stream(stored.summary.basis, stored.summary.coupling);
  stream.list(stored.bases, [&](auto& basis) {
    stream.maybe(basis.architecture, [&](auto& architecture) {
      stream(architecture.inputs, architecture.centers, architecture.imq_power, architecture.widths);
      stream.choice(architecture.radial, RadialFunction::imq);
      stream.choice(architecture.activation, Activation::swish);
    });
    stream(basis.numbers);
    if (version == 1) return;
    stream.list(basis.pieces, [&](auto& piece) {
      auto& record = piece.polynomials;
      stream(record.degree, record.origin, record.frame, record.steps, piece.witness);
    });
    if (version > 2) stream.maybe(basis.step, [&](auto& step) { stream(step[0], step[1]); });
    if (version > 4) stream(basis.layer);
  });
  if (version > 3) {
    stream(stored.knots, stored.history_degree, stored.history);
    stream.list(stored.summary.outputs, [&](auto& output) {
      stream(output.name, output.value, output.error, output.is_unbounded, output.place);
    });
  }
  if (version > 5) stream(stored.summary.eigenvalues_im, stored.lengths);
  stream.list(stored.modes, [&](auto& mode) {
    stream(mode.parameters);
    if (version > 5) stream(mode.spread_rows, mode.spread);
    stream.list(mode.patches, [&](auto& patch) {
      stream(patch.region.lo, patch.region.hi, patch.map.center, patch.map.scale, patch.basis, patch.weights,
             patch.error);
    });
  });
}

std::vector<double> numbers_of(const Matrix& matrix) {
  return {matrix.values().begin(), matrix.values().end()};
}

/// A kind of basis that is stored as a name and a list of numbers.
struct Layer {
  std::string_view name;
  /// Nothing if the basis is of another kind.
  std::optional<std::vector<double>> (*store)(const Basis&);
  /// Throws InputError.
  std::shared_ptr<const Basis> (*restore)(const Model&, const std::vector<double>&);
};

template <class Kind>
std::optional<std::vector<double>> numbers_if(const Basis& basis) {
  const auto* own = dynamic_cast<const Kind*>(&basis);
  return own != nullptr ? std::optional(own->numbers()) : std::nullopt;
}

const std::vector<Layer>& layers() {
  static const std::vector<Layer> all{
      {"learned", numbers_if<LearnedLayer>,
       [](const Model& model, const std::vector<double>& numbers) -> std::shared_ptr<const Basis> {
         return std::make_shared<LearnedLayer>(model.dimension(), numbers);
       }},
      {"multipoles",
       [](const Basis& basis) {
         const auto* own = dynamic_cast<const trefftz::MultipoleSum*>(&basis);
         return own != nullptr ? std::optional(numbers_of(*own)) : std::nullopt;
       },
       multipoles_from},
      {"moving", numbers_if<MovingPolynomials>,
       [](const Model& model, const std::vector<double>& numbers) -> std::shared_ptr<const Basis> {
         if (model.dimension() != 2 || !model.time_axis)
           throw InputError("a step does not fit the equations");
         return std::make_shared<MovingPolynomials>(
             MovingPolynomials::from_numbers(numbers, *model.time_axis));
       }},
  };
  return all;
}

StoredBasis store(const Basis& basis) {
  for (const Layer& layer : layers())
    if (auto numbers = layer.store(basis))
      return {.numbers = std::move(*numbers), .layer = std::string(layer.name)};
  if (const auto* network = dynamic_cast<const Network*>(&basis))
    return {network->architecture(), network->parameters()};
  if (const auto* waves = dynamic_cast<const Waves*>(&basis))
    return {std::nullopt, numbers_of(waves->vectors())};
  StoredBasis stored;
  for (const auto& [polynomials, witness] : dynamic_cast<const PiecewisePolynomials&>(basis).pieces())
    stored.pieces.push_back(
        {polynomials.record(), {witness.begin(), witness.begin() + std::ssize(polynomials.record().origin)}});
  return stored;
}

void require(bool holds, std::string_view fault) {
  if (!holds) throw InputError(std::string(fault));
}

Matrix matrix_of(const std::vector<double>& numbers, Index rows) {
  require(!numbers.empty() && std::ssize(numbers) % rows == 0, "an array has the wrong size");
  Matrix matrix(rows, std::ssize(numbers) / rows);
  std::ranges::copy(numbers, matrix.values().begin());
  return matrix;
}

/// Makes each basis when a patch first needs it. That of a weak patch finds its parts again in the problem.
class Restorer {
 public:
  Restorer(Stored& stored, const Model& model)
      : stored_(std::move(stored.bases)), model_(model), bases_(stored_.size()) {
    if (stored.knots.empty()) return;
    const Index each = (std::ssize(stored.knots) - 1) * (Index{stored.history_degree} + 1);
    require(each > 0 && stored.history_degree <= most_time_degree && std::ssize(stored.history) >= each &&
                std::ssize(stored.history) % each == 0 &&
                std::ranges::adjacent_find(stored.knots, std::not_fn(std::less<>())) == stored.knots.end(),
            "the functions of time do not fit their knots");
    history_ = std::make_shared<const TimeFunctions>(
        TimeFunctions{std::move(stored.knots), stored.history_degree,
                      matrix_of(stored.history, std::ssize(stored.history) / each)});
  }

  Patch patch(const StoredPatch& patch) {
    for (const auto* numbers : {&patch.region.lo, &patch.region.hi, &patch.map.center, &patch.map.scale})
      require_point(*numbers, model_);
    for (int axis = 0; axis < model_.dimension(); ++axis)
      require(patch.region.width(axis) > 0, "a patch is empty");
    require(patch.basis < std::ssize(bases_), "a patch has no basis");
    std::shared_ptr<const Basis>& shared = bases_[patch.basis];
    if (!shared) shared = basis(patch.basis, patch.region);
    // Nothing reads the auxiliary unknowns, so a file may have any number of them.
    const Index stated = model_.unknown_count() - model_.auxiliary_count;
    Matrix weights = matrix_of(
        patch.weights, model_.auxiliary_count == 0
                           ? stated
                           : std::max(stated, std::ssize(patch.weights) / std::max(1, shared->size())));
    require(weights.cols() == shared->size(), "a patch's weights do not fit its basis");
    return {patch.region, patch.map, shared, std::move(weights), patch.error};
  }

 private:
  static void require_point(const std::vector<double>& numbers, const Model& model) {
    require(std::ssize(numbers) == model.dimension() &&
                std::ranges::all_of(numbers, [](double x) { return std::abs(x) < 1e300; }),
            "a patch does not fit the coordinates");
  }

  std::shared_ptr<const Basis> stepped(std::array<int, 2> step, Box region) {
    const auto [space, degree] = step;
    if (!evolution_) evolution_ = evolution_of(model_);
    if (!evolution_ || space >= std::ssize(stored_) || (degree > most_time_degree && !history_))
      throw InputError("a step does not fit the equations");
    const int axis = model_.time_axis.value_or(0);
    for (std::vector<double>* corner : {&region.lo, &region.hi}) corner->erase(corner->begin() + axis);
    std::shared_ptr<const PiecewisePolynomials>& shared = spaces_[space];
    if (!shared) shared = piecewise(std::move(stored_[space].pieces), region, evolution_->instant);
    if (history_) return std::make_shared<SteppedPolynomials>(shared, axis, history_);
    return std::make_shared<SteppedPolynomials>(shared, axis, degree);
  }

  std::shared_ptr<const Basis> basis(int index, const Box& region) {
    StoredBasis& stored = stored_[index];
    if (stored.step) return stepped(*stored.step, region);
    for (const Layer& layer : layers())
      if (layer.name == stored.layer) return layer.restore(model_, stored.numbers);
    require(stored.layer.empty(), "a basis is of an unknown kind");
    if (stored.architecture) {
      require(stored.architecture->inputs == model_.dimension(), "a network does not fit the coordinates");
      return std::make_shared<Network>(std::move(*stored.architecture), std::move(stored.numbers));
    }
    if (stored.pieces.empty()) return std::make_shared<Waves>(matrix_of(stored.numbers, model_.dimension()));

    return piecewise(std::move(stored.pieces), region, model_);
  }

  std::shared_ptr<const PiecewisePolynomials> piecewise(std::vector<StoredPiece> stored, const Box& region,
                                                        const Model& model) {
    require(model.flux_form && !model.time_axis && !stored.empty(),
            "a weak patch does not fit the equations");
    std::vector<PiecewisePolynomials::Piece> pieces;
    for (StoredPiece& piece : stored) {
      require_point(piece.polynomials.origin, model);
      require_point(piece.witness, model);
      pieces.push_back({Polynomials(std::move(piece.polynomials)), Brick::vector_of(piece.witness)});
    }
    if (!arrangement_) arrangement_ = std::make_shared<const Arrangement>(model);
    std::shared_ptr<const Partition>& partition = partitions_[Brick::of(region)];
    if (!partition) partition = std::make_shared<const Partition>(*arrangement_, Brick::of(region));
    return std::make_shared<PiecewisePolynomials>(std::move(pieces), partition, arrangement_);
  }

  std::vector<StoredBasis> stored_;
  const Model& model_;
  std::vector<std::shared_ptr<const Basis>> bases_;
  std::optional<Evolution> evolution_;
  std::shared_ptr<const TimeFunctions> history_;
  std::map<int, std::shared_ptr<const PiecewisePolynomials>> spaces_;  ///< Of steps, by their place.
  std::shared_ptr<const Arrangement> arrangement_;
  std::map<Brick, std::shared_ptr<const Partition>> partitions_;  ///< The modes share them.
};

Compiled restore_problem(Stored& stored) {
  Description description = read_problem_text(std::move(stored.problem), "its problem", std::nullopt);
  description.title = stored.title;
  const Callback stand_in = [](std::span<const double>) { return NAN; };
  const std::size_t dimension = coordinate_names(description).size();
  for (const auto& [name, has_gradient] : stored.callbacks)
    description.callbacks.push_back({{name}, stand_in, std::vector(has_gradient ? dimension : 0, stand_in)});
  require(stored.lengths.empty() || stored.lengths.size() == dimension,
          "the maps do not fit the coordinates");
  for (std::size_t k = 0; k < description.ranges.size() && !stored.lengths.empty(); ++k) {
    const double length = stored.lengths[dimension - description.ranges.size() + k];
    require(std::isnormal(length) && length > 0, "a map has no length");
    description.ranges[k].length = length;
  }
  return compile(std::move(description), Purpose::evaluating);
}

Solved restore(Stored stored, std::uint64_t version) {
  Solved solved{
      std::make_shared<const Compiled>(restore_problem(stored)), {{}, stored.summary}, stored.method, false};
  const Model& stated = solved.problem->model;
  const Index constants = solved.problem->scope.constant_count();
  for (StoredMode& mode : stored.modes) {
    if (version < 6 && stated.eigen && stated.complex &&
        !mode.parameters.empty())  // Its eigenvalues were real.
      mode.parameters.insert(mode.parameters.begin() + 1, 0);
    require(
        std::ssize(mode.parameters) >= constants && std::ssize(mode.spread) == mode.spread_rows * constants,
        "a fitted value or an eigenvalue is missing");
  }
  // The parts of weak patches are those of the fitted values.
  const bool has_moved =
      stated.trials && !stored.modes.empty() &&
      std::ranges::any_of(stored.bases, [](const StoredBasis& basis) { return !basis.pieces.empty(); });
  const Model model = has_moved ? stated.trials->with_constants(stored.modes[0].parameters) : stated;
  Restorer restorer(stored, model);
  for (StoredMode& mode : stored.modes) {
    std::vector<Patch> patches;
    for (const StoredPatch& patch : mode.patches) patches.push_back(restorer.patch(patch));
    solved.outcome.modes.push_back({Field(std::move(patches)), std::move(mode.parameters)});
    if (mode.spread_rows > 0) solved.outcome.modes.back().spread = matrix_of(mode.spread, mode.spread_rows);
  }
  return solved;
}

/// The version and the contents.
std::pair<std::uint64_t, std::string_view> unseal(std::string_view bytes, const std::string& name) {
  const auto refuse = [&](std::string_view cause) { throw InputError(fmt::format("{}: {}", name, cause)); };
  if (bytes.empty()) refuse("this file is empty; solve again with -o to write it");
  if (!bytes.starts_with(magic) && !magic.starts_with(bytes))
    refuse("this is no solution file; one is written by 'jetspan solve PROBLEM.toml -o FILE'");
  if (bytes.size() < header_bytes)
    refuse("this solution file is truncated within its header; copy it again or solve again");
  std::uint64_t version = 0, length = 0, sum = 0;
  Reader(bytes.substr(magic.size()))(version, length, sum);
  if (version < 1 || version > format_version)
    refuse(fmt::format(
        "this solution file has format version {}, but this jetspan reads versions 1 to {}; use the "
        "jetspan that wrote it, or solve again",
        version, format_version));
  const std::string_view contents = bytes.substr(header_bytes);
  if (contents.size() < length)
    refuse(
        fmt::format("this solution file is truncated: it has {} of its {} bytes of contents; copy it again "
                    "or solve again",
                    contents.size(), length));
  if (contents.size() > length || checksum(contents) != sum)
    refuse(
        "this solution file is damaged: its length or checksum does not match; copy it again or solve again");
  return {version, contents};
}

}  // namespace

std::string seal_solution(std::string_view contents) {
  Writer writer{std::string(magic)};
  writer(format_version, std::uint64_t{contents.size()}, checksum(contents));
  writer.bytes += contents;
  return std::move(writer.bytes);
}

std::string encode_summary(const Summary& summary) {
  Stored stored{.summary = summary};
  Writer writer;
  transfer(writer, stored, format_version);
  return std::move(writer.bytes);
}

Summary decode_summary(std::string_view bytes) {
  Stored stored;
  Reader reader(bytes);
  transfer(reader, stored, format_version);
  return std::move(stored.summary);
}

std::string encode_solution(const Solved& solved) {
  const Description& description = solved.problem->description;
  Stored stored{description.title, problem_text(description), {}, solved.method, solved.outcome.summary};
  for (const CallbackDefinition& callback : description.callbacks)
    stored.callbacks.push_back({callback.name.value, !callback.gradient.empty()});
  for (const AxisMap& map : solved.problem->model.maps) stored.lengths.push_back(map.length);
  std::map<const Basis*, int> places;
  const std::function<int(const Basis&)> place_of = [&](const Basis& basis) {
    if (const auto known = places.find(&basis); known != places.end()) return known->second;
    const auto* step = dynamic_cast<const SteppedPolynomials*>(&basis);
    if (const TimeFunctions* history = step != nullptr ? step->history() : nullptr;
        history != nullptr && stored.knots.empty()) {
      stored.knots = history->knots;
      stored.history_degree = history->degree;
      stored.history = numbers_of(history->coefficients);
    }
    stored.bases.push_back(step != nullptr
                               ? StoredBasis{.step = std::array{place_of(*step->space()), step->degree()}}
                               : store(basis));
    return places[&basis] = static_cast<int>(stored.bases.size()) - 1;
  };
  for (const Mode& mode : solved.outcome.modes) {
    stored.modes.push_back(
        {mode.parameters, {}, numbers_of(mode.spread), static_cast<int>(mode.spread.rows())});
    for (const Patch& patch : mode.field.patches()) {
      stored.modes.back().patches.push_back(
          {patch.region, patch.map, place_of(*patch.basis), numbers_of(patch.weights), patch.error});
    }
  }
  Writer writer;
  transfer(writer, stored, format_version);
  return seal_solution(writer.bytes);
}

Solved decode_solution(std::string_view bytes, const std::string& name) {
  const auto [version, contents] = unseal(bytes, name);
  Reader reader(contents);
  try {
    Stored stored;
    transfer(reader, stored, version);
    require(reader.at_end(), "there are bytes after the last record");
    return restore(std::move(stored), version);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: this solution file is damaged: {}", name, error.what()));
  }
}

}  // namespace jetspan::detail
