// What the server reads from its clients.
#pragma once

#include "decoders/decoders.h"

namespace merganser::testing {

// The first byte is a message's type, or 0 for a connection's first message, or 1 for a NUMERIC.
[[nodiscard]] Decoder client_decoder();
// The first byte picks the format of a COPY.
[[nodiscard]] Decoder copy_decoder();

}  // namespace merganser::testing
