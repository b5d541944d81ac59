// Replaces operator new. The linker's --wrap sends the program's own calls of mmap and
// pthread_create here, and leaves the C library's alone.
#include "faults/injection.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace faults {
namespace {

fault plan{};
std::atomic<bool> active = false;
std::atomic<long> requests = 0;

bool refuses(resource wanted) {
  if (!active || wanted != plan.scarce) {
    return false;
  }
  const long earlier = requests++;
  return earlier >= plan.point && earlier - plan.point < plan.length;
}

void* allocate(std::size_t size, std::size_t alignment) {
  void* memory = nullptr;
  if (refuses(resource::heap) || posix_memalign(&memory, std::max(alignment, sizeof(void*)),
                                                std::max<std::size_t>(size, 1)) != 0) {
    throw std::bad_alloc();
  }
  return memory;
}

}  // namespace

void inject(const fault& planned) {
  plan = planned;
  active = true;
}

bool lift() {
  active = false;
  return requests > plan.point;
}

}  // namespace faults

// The linker chooses these names.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

decltype(mmap) __real_mmap;
decltype(pthread_create) __real_pthread_create;

void* __wrap_mmap(void* address, std::size_t size, int protection, int flags, int fd,
                  off_t offset) {
  if (faults::refuses(faults::resource::mapping)) {
    errno = ENOMEM;
    return MAP_FAILED;
  }
  return __real_mmap(address, size, protection, flags, fd, offset);
}

// What glibc calls it under _FILE_OFFSET_BITS=64.
void* __wrap_mmap64(void* address, std::size_t size, int protection, int flags, int fd,
                    off_t offset) {
  return __wrap_mmap(address, size, protection, flags, fd, offset);
}

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                          void* argument) {
  return faults::refuses(faults::resource::thread)
             ? EAGAIN
             : __real_pthread_create(thread, attributes, body, argument);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

void* operator new(std::size_t size) { return faults::allocate(size, alignof(std::max_align_t)); }

void* operator new(std::size_t size, std::align_val_t alignment) {
  return faults::allocate(size, static_cast<std::size_t>(alignment));
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }

void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
