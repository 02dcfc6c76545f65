// Everything that reads bytes from another segment, a client or the disk, in one form for libFuzzer and for plain
// tests.
#pragma once

#include <string_view>
#include <vector>

#include "base/wire.h"

namespace merganser::testing {

struct Decoder {
  std::string_view name;
  // Decodes the input and uses the result. Returns false if it was refused as it should be; all else is a bug.
  bool (*accepts)(const Bytes& input);
  std::vector<Bytes> sound_inputs;
  bool may_end_early = false;  // as a stream of rows may
};

[[nodiscard]] const std::vector<Decoder>& decoders();

}  // namespace merganser::testing
