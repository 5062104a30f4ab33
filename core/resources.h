#pragma once

// What this process may use of the machine. A container states its share in Linux's control groups.

#include <filesystem>
#include <limits>

namespace jetspan::detail {

struct ContainerLimits {
  double bytes = std::numeric_limits<double>::infinity();
  double processors = std::numeric_limits<double>::infinity();  ///< Processor seconds in a second.
};

/// The tightest limits of this process's control groups and those above them, of version 1 or 2.
/// `root` holds the folders proc and sys.
ContainerLimits container_limits(const std::filesystem::path& root = "/");

/// The bytes of the machine's memory, or the container's limit if that is less.
double usable_memory();

/// The bytes that a solve may take unless it is told otherwise.
inline double default_memory_budget() { return 0.5 * usable_memory(); }

/// The threads that OpenMP would use, or the container's processors if they are fewer.
int usable_processors();

}  // namespace jetspan::detail
