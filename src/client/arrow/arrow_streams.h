// A result's rows as an Arrow C stream.
#pragma once

#include <cstddef>
#include <memory>

#include "merganser/result.h"

namespace merganser {

void export_arrow_stream(std::shared_ptr<Result::State> result, std::size_t rows_per_batch, ArrowArrayStream& stream);

}  // namespace merganser
