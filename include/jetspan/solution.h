#pragma once

#include <array>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jetspan/expression.h"
#include "jetspan/options.h"
#include "jetspan/summary.h"

namespace jetspan {

namespace detail {
struct Solved;
}
struct OutputFiles;
class Problem;

struct EvaluationOptions {
  int mode = 1;     ///< Which eigenfunction, from 1.
  int threads = 0;  ///< 0 takes every core.
};

/// Expressions at points.
struct Evaluation {
  struct Column {
    std::vector<double> re, im;  ///< A value for each point. `im` is empty unless `is_complex`.
    bool is_complex = false;
    std::string name;  ///< The expression, with the index of a component.
  };
  std::vector<Column> columns;  ///< One for each number, and for each component of a vector or a matrix.
  std::size_t outside = 0;      ///< How many points lie outside the domain. Their values are NaN.
};

/// What a picture or a VTK file shows.
struct PlotOptions {
  std::vector<Expr> expressions;                   ///< In place of the unknowns.
  std::vector<std::pair<std::string, double>> at;  ///< Coordinates that are held.
  /// A vector to move each point by. It is magnified until it shows.
  std::optional<Expr> deform;
  int threads = 0;
};

/// The answer to a problem. It never changes, is cheap to copy, and may be used on several threads at once.
class JETSPAN_API Solution {
 public:
  explicit Solution(std::shared_ptr<const detail::Solved> solved, std::filesystem::path loaded_from = {})
      : solved_(std::move(solved)), loaded_from_(std::move(loaded_from)) {}

  const Summary& summary() const;
  /// Whether the status is `converged` or `finished`.
  bool succeeded() const;
  Method method() const;
  const std::string& title() const;
  const std::vector<std::string>& coordinates() const;
  /// The least and the greatest value of each coordinate.
  std::vector<std::array<double, 2>> bounds() const;
  std::vector<std::string> unknowns() const;
  bool is_complex() const;
  /// 1, or the number of eigenfunctions.
  int mode_count() const;

  /// `points` holds one point after another, each with all the coordinates in their order. The expressions
  /// may use derivatives, definitions, fitted constants, `integral` and `mean`. On a jump they take the upper
  /// side.
  Evaluation evaluate(const std::vector<Expr>& expressions, std::span<const double> points,
                      const EvaluationOptions& options = {}) const;
  /// One real expression.
  std::vector<double> values(const Expr& expression, std::span<const double> points,
                             const EvaluationOptions& options = {}) const;
  /// At one point. Each call translates the expression anew, so give many points to `values` instead.
  double value(const Expr& expression, std::initializer_list<double> point,
               const EvaluationOptions& options = {}) const;

  // Each replaces an older file only once the new one is whole, and throws ResourceError if it cannot.
  // Each throws InputError rather than replace a file that the problem was read from.
  void save(const std::filesystem::path& path) const;
  void save_svg(const std::filesystem::path& path, int threads = 0) const {
    save_svg(path, PlotOptions{.threads = threads});
  }
  /// Writes a .vtu file. With both time and space, a .pvd series and its steps are written beside it.
  void save_vtk(const std::filesystem::path& path, int threads = 0) const {
    save_vtk(path, PlotOptions{.threads = threads});
  }
  std::string svg(int threads = 0) const { return svg(PlotOptions{.threads = threads}); }
  void save_svg(const std::filesystem::path& path, const PlotOptions& options) const;
  void save_vtk(const std::filesystem::path& path, const PlotOptions& options) const;
  std::string svg(const PlotOptions& options) const;

 private:
  friend Solution solve(const Problem& problem, const Options& options, const Solution* start);
  friend void check_outputs(const Solution& solution, const OutputFiles& files);
  std::shared_ptr<const detail::Solved> solved_;
  std::filesystem::path loaded_from_;
};

/// Throws InputError for a file that is missing, truncated or damaged.
JETSPAN_API Solution load(const std::filesystem::path& path);

struct SweepRow;
/// A picture of each output, fitted constant and eigenvalue of a sweep against its last value. `names` are
/// the swept values'.
JETSPAN_API void save_sweep_svg(const std::filesystem::path& path, const Problem& problem,
                                const std::vector<std::string>& names, const std::vector<SweepRow>& rows);
/// The outputs, fitted constants and eigenvalues of a summary, by name.
JETSPAN_API std::vector<std::pair<std::string, double>> results_of(const Summary& summary);

/// As `[solver]` and `--json` spell them.
JETSPAN_API std::string_view to_string(Method method);
JETSPAN_API std::string_view to_string(Status status);

}  // namespace jetspan
