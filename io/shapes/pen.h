#pragma once

#include <map>

#include "io/shapes/lines.h"
#include "io/shapes/readers.h"

namespace jetspan::detail {

/// Collects the strokes of a drawing as its file is read, and keeps to the limits.
class Pen {
 public:
  /// What holds for the entities of a block, or the elements of a group.
  struct Setting {
    Affine map;
    std::vector<std::string> parts;
    int depth = 0;
  };

  explicit Pen(const std::string& name) : name_(name) {}

  /// For each entity, each time that it is used.
  void start(int line, const Setting& setting);
  void draw(Stroke stroke, const Setting& setting);
  void ignore(std::string_view what) { ++ignored_[std::string(what.substr(0, 40))]; }
  [[noreturn]] void refuse(std::string_view message) const { refuse_line(name_, line_, message); }
  DrawingFile finish(std::string units);

 private:
  const std::string& name_;
  int line_ = 0, started_ = 0;
  Drawing drawing_;
  std::map<std::vector<std::string>, int> labels_{{{}, 0}};
  std::map<std::string, int> ignored_;
};

}  // namespace jetspan::detail
