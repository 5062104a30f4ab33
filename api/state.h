#pragma once

// What the public classes hide.

#include <mutex>
#include <set>

#include "core/problem/compile.h"
#include "jetspan/problem.h"

namespace jetspan {

struct Shape::Primitive {
  detail::ShapeEntry entry;         ///< Without what the others hold.
  std::vector<Expr> first, second;  ///< As there.
  Expr radius;
  std::vector<Expr> fillet, scale, rotate, move;
  std::optional<Shape> section;
  std::filesystem::path file;

  const std::string& name() const { return entry.name.value; }
};

struct Problem::State {
  /// The description, for a change.
  detail::Description& edit() {
    configured_.reset();
    compiled_.reset();
    return description_;
  }
  const detail::Description& description() const { return description_; }
  /// An expression's text, with its long parts added to the definitions.
  std::string adopt(const Expr& expression);
  detail::Text adopt(const Expr& expression, std::string label);

  /// Only the names and the settings, which takes no time worth limiting.
  std::shared_ptr<const detail::Compiled> configured() const;
  /// Throws ResourceError if `should_stop` ends a long check.
  std::shared_ptr<const detail::Compiled> compiled(const std::function<bool()>& should_stop = {}) const;

  std::set<std::string> adopted;

 private:
  detail::Description description_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const detail::Compiled> configured_, compiled_;
};

}  // namespace jetspan
