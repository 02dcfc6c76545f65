// A file that only this process can reach. The file has no name, so it disappears however the process ends.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "base/wire.h"
#include "exec/hold/spill_space.h"

namespace merganser {

// Any thread may call any member.
class SpillFile {
 public:
  SpillFile(std::string folder, SpillSpace& space);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  SpillFile(SpillFile&&) = delete;
  SpillFile& operator=(SpillFile&&) = delete;
  ~SpillFile();

  // Returns the offset in the file at which the bytes start.
  std::uint64_t append(ByteSpan bytes);
  void read(std::uint64_t offset, std::size_t size, std::uint8_t* out) const;

 private:
  [[noreturn]] void fail(const char* action, int error) const;

  std::string folder_;
  SpillSpace& space_;
  int descriptor_ = -1;
  std::atomic<std::uint64_t> size_{0};
};

}  // namespace merganser
