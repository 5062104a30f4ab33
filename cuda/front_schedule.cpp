#include "cuda/front_schedule.h"

#include <algorithm>

namespace jetspan::detail::gpu {
namespace {

// A vector is too little work for a launch a panel, so substitution takes these many columns in each.
constexpr int reflected_together = 4 * panel_width;
constexpr int substituted_together = 8 * panel_width;

/// Adds `whole` as tasks of at most `length`.
void cut(std::vector<Task>& tasks, Task whole, Index length) {
  for (Index first = whole.first; first < whole.last; first += length)
    tasks.push_back({whole.item, static_cast<int>(first), at_most(whole.last, first + length), whole.column});
}

int row_count(const Front& front) { return front.triangle.width + front.overlap; }

/// The columns of a level's row blocks in spans of `span`, by the step at which each can be taken.
std::vector<std::vector<Task>> wavefronts(const FrontLayout& layout, const std::vector<int>& level,
                                          int span) {
  std::vector<std::vector<Task>> steps;
  for (const int id : level) {
    for (int b = layout.first_blocks[id]; b < layout.first_blocks[id + 1]; ++b) {
      const RowBlock& block = layout.blocks[b];
      for (int first = block.first; first < block.width; first = round_up(first + 1, span)) {
        const std::size_t step = b - layout.first_blocks[id] + first / span;
        if (step >= steps.size()) steps.resize(step + 1);
        steps[step].push_back({b, first, std::min(block.width, round_up(first + 1, span)), first});
      }
    }
  }
  return steps;
}

}  // namespace

FrontSchedule::FrontSchedule(const FrontLayout& layout, int multiprocessors)
    : ample_tasks_(Index{16} * multiprocessors) {
  for (const std::vector<int>& level : layout.levels) {
    factorise(layout, level);
    go_up(layout, level);
  }
  for (auto level = layout.levels.rbegin(); level != layout.levels.rend(); ++level) go_down(layout, *level);
}

template <class Body>
void FrontSchedule::add(std::vector<Launch>& launches, const std::vector<Task>& more, Index tiles) {
  if (more.empty()) return;
  launches.push_back({[](const FrontTasks& arguments) -> Kernel { return Body{arguments}; },
                      std::ssize(tasks), static_cast<int>(more.size()), tiles});
  tasks.insert(tasks.end(), more.begin(), more.end());
}

void FrontSchedule::factorise(const FrontLayout& layout, const std::vector<int>& level) {
  std::vector<Launch>& launches = factorisation.emplace_back();
  std::vector<Task> more;
  Index rows = 0;
  for (const int id : level) rows += row_count(layout.fronts[id]);
  for (const int id : level)
    cut(more, {id, 0, row_count(layout.fronts[id])}, warps * (1 + rows / warps / ample_tasks_));
  add<StartFronts>(launches, more);

  for (const std::vector<Task>& panels : wavefronts(layout, level, panel_width)) {
    add<FactorPanels>(launches, panels);
    Index tiles = 0;
    for (const Task& panel : panels)
      tiles += divide_up(layout.blocks[panel.item].width - panel.last, panel_width);
    // Where there are tiles to spare, a task takes several, and reads its reflectors once for them all.
    more.clear();
    for (const Task& panel : panels)
      cut(more, {panel.item, panel.last, layout.blocks[panel.item].width, panel.column},
          panel_width * (1 + tiles / ample_tasks_));
    add<UpdateStrips>(launches, more, tiles);
  }
}

void FrontSchedule::go_up(const FrontLayout& layout, const std::vector<int>& level) {
  std::vector<Task> more;
  for (const int id : level) cut(more, {id, 0, row_count(layout.fronts[id])}, block_size);
  add<StartSides>(substitution, more);
  for (const std::vector<Task>& spans : wavefronts(layout, level, reflected_together))
    add<ReflectSides>(substitution, spans);
}

void FrontSchedule::go_down(const FrontLayout& layout, const std::vector<int>& level) {
  for (int solved = 0;; solved += substituted_together) {
    std::vector<Task> known, diagonal;
    for (const int id : level) {
      const Triangle& triangle = layout.fronts[id].triangle;
      const int last = triangle.closed - solved;
      if (last <= 0) continue;
      diagonal.push_back({id, std::max(0, last - substituted_together), last, last});
      if (last < triangle.width) cut(known, diagonal.back(), panel_width);
    }
    if (diagonal.empty()) break;
    add<SubtractKnown>(substitution, known);
    add<Substitute>(substitution, diagonal);
  }
  std::vector<Task> merges;
  for (const int id : level)
    if (id >= layout.tree.member_count) cut(merges, {id, 0, layout.fronts[id].triangle.width}, block_size);
  add<PassDown>(substitution, merges);
}

}  // namespace jetspan::detail::gpu
