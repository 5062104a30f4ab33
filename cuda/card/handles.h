#pragma once

#include <memory>
#include <type_traits>

#include "cuda/card/status.h"

namespace jetspan::detail::gpu {

/// A failure to destroy is ignored: it can only repeat an error that a call before it has thrown.
template <auto Destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    Destroy(handle);
  }
};
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

/// Owns what `create(&handle)` makes.
template <class Owner, class Create>
Owner make(const Create& create, std::string_view call) {
  typename Owner::pointer handle = nullptr;
  check(create(&handle), call);
  return Owner(handle);
}

using Event = Owned<cudaEvent_t, cudaEventDestroy>;

}  // namespace jetspan::detail::gpu
