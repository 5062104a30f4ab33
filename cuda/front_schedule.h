#pragma once

#include <vector>

#include "cuda/front_layout.h"
#include "cuda/runtime.h"

namespace jetspan::detail::gpu {

/// The launches that factorise all fronts, and those that solve with them. Each serves a whole level.
///
/// Panel p of row block b has to wait for panel p - 1 of that block, and for panel p of the block before. So
/// all with the same b + p go together, each with the strips to its right: a large front is spread over the
/// card as many small ones are. How tasks are grouped has no effect on any sum.
class FrontSchedule {
 public:
  struct Launch {
    Kernel (*kernel)(const FrontTasks&);
    Index first_task;
    int task_count;
    Index tiles;  ///< Strips of row blocks that it updates, as a measure of its time.
  };

  FrontSchedule(const FrontLayout& layout, int multiprocessors);

  std::vector<Task> tasks;
  std::vector<std::vector<Launch>> factorisation;  ///< By level.
  std::vector<Launch> substitution;

 private:
  template <class Body>
  void add(std::vector<Launch>& launches, const std::vector<Task>& more, Index tiles = 0);
  void factorise(const FrontLayout& layout, const std::vector<int>& level);
  void go_up(const FrontLayout& layout, const std::vector<int>& level);
  void go_down(const FrontLayout& layout, const std::vector<int>& level);

  Index ample_tasks_;  ///< Enough to keep the card busy to the end of a launch.
};

}  // namespace jetspan::detail::gpu
