#pragma once

// The libraries that are loaded only when they are asked for, so that nothing else needs what they link to.

#include <filesystem>
#include <string_view>

namespace jetspan::detail {

struct Module {
  std::string_view use;  ///< What the user asked for, for messages.
  const char *file, *entry;
  std::string_view built_with, needs;
};

/// Of the file that holds this code, wherever it has been installed or moved to.
std::filesystem::path library_folder();

/// The address of the module's entry. Throws ResourceError.
void* load_module(const Module& module, const std::filesystem::path& folder);

}  // namespace jetspan::detail
