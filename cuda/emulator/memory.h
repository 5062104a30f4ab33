#pragma once

#include <cstddef>
#include <map>

namespace jetspan::detail::gpu {

/// The emulator's device memory: one mapping, in which no address is used twice. It can be touched only while
/// an `Access` lives.
class EmulatedMemory {
 public:
  class Access {
   public:
    explicit Access(const EmulatedMemory& memory);
    ~Access();
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;

   private:
    const EmulatedMemory& memory_;
  };

  explicit EmulatedMemory(std::size_t capacity);
  ~EmulatedMemory();
  EmulatedMemory(const EmulatedMemory&) = delete;
  EmulatedMemory& operator=(const EmulatedMemory&) = delete;

  /// Throws OutOfMemory if what is in use would pass the capacity.
  void* allocate(std::size_t bytes);
  /// Aborts if something has written just before or after the allocation.
  void release(void* start) noexcept;
  /// Throws std::logic_error unless the range is within one allocation.
  void require_inside(const void* start, std::size_t bytes) const;

 private:
  std::byte* base_;
  std::size_t capacity_, in_use_ = 0, end_ = 0;
  std::map<const std::byte*, std::size_t> allocations_;
};

}  // namespace jetspan::detail::gpu
