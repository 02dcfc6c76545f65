#pragma once

#include <format>

#include "merganser/connection.h"
#include "merganser/error.h"

namespace merganser {

// Before any thread or process is set to work.
inline void check_limits(const Options& options) {
  if (options.segments < 0 || options.segments > kMaxSegments) {
    throw UsageError(std::format("There can be from 1 to {} segments, not {}", kMaxSegments, options.segments));
  }
  if (options.threads < 0 || options.threads > kMaxThreads) {
    throw UsageError(std::format("A segment can have from 1 to {} threads, not {}", kMaxThreads, options.threads));
  }
}

}  // namespace merganser
