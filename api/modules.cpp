#include "api/modules.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "jetspan/errors.h"

namespace jetspan::detail {

std::filesystem::path library_folder() {
  Dl_info library{};
  std::error_code error;
  if (dladdr(reinterpret_cast<const void*>(&library_folder), &library) != 0)
    if (const auto file = std::filesystem::canonical(library.dli_fname, error); !error)
      return file.parent_path();
  throw ResourceError("the folder of the jetspan library, which holds its modules, was not found");
}

void* load_module(const Module& module, const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / module.file;
  if (std::error_code error; !std::filesystem::exists(file, error))
    throw ResourceError(fmt::format("{} cannot be used: there is no {}. It is built when CMake finds {}",
                                    module.use, file.string(), module.built_with));
  // It is never closed: its code must outlive what it makes and throws, and it is slow to start.
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    throw ResourceError(fmt::format("{} cannot be used: {}. It needs {}; add their folder to LD_LIBRARY_PATH",
                                    module.use, dlerror(), module.needs));
  void* entry = dlsym(library, module.entry);
  if (entry == nullptr) throw ResourceError(fmt::format("{} cannot be used: {}", module.use, dlerror()));
  return entry;
}

}  // namespace jetspan::detail
