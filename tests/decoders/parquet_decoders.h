// Our Parquet page decoder and our Snappy, as entries of decoders().

#pragma once

#include "decoders/decoders.h"

namespace merganser::testing {

[[nodiscard]] Decoder page_decoder();
[[nodiscard]] Decoder snappy_decoder();

}  // namespace merganser::testing
