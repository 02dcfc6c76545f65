// The structs of Arrow's C interface, whose layout its specification fixes, and capsules that own them.
// https://arrow.apache.org/docs/format/CDataInterface/PyCapsuleInterface.html
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>

struct ArrowSchema {
  const char *format, *name, *metadata;
  std::int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

namespace merganser::python {

struct ReleaseArrow {
  template <class T>
  void operator()(T* owned) const {
    if (owned->release != nullptr) {
      owned->release(owned);
    }
    delete owned;
  }
};

template <class T>
using Owned = std::unique_ptr<T, ReleaseArrow>;

template <class T>
Owned<T> make_owned() {
  return Owned<T>(new T{});
}

template <class T>
nanobind::capsule to_capsule(Owned<T> owned, const char* name) {
  return {owned.release(), name, [](void* pointer) noexcept { ReleaseArrow()(static_cast<T*>(pointer)); }};
}

}  // namespace merganser::python
