// Rows out of and into the coordinator, as Arrow C streams.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "merganser/connection.h"
#include "merganser/result.h"

namespace merganser {

class Session;

void export_arrow_stream(std::shared_ptr<Result::State> result, std::size_t rows_per_batch, ArrowArrayStream& stream);

void create_arrow_view(const std::string& name, ArrowStreamFactory factory, Session& session);

}  // namespace merganser
