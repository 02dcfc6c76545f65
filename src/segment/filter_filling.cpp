#include "segment/filter_filling.h"

#include "duck/parallel_for.h"
#include "exec/keys/key_filter.h"

namespace merganser {
namespace {

// Threads that share a filter need atomic writes, which make each key dearer.
constexpr std::uint64_t kKeysWorthAThread = 1 << 18;

void add_keys(const QueryParts& query, SliceSource& rows, const LogicalType& type, FilterRequest& request,
              bool is_shared) {
  const auto keys = std::make_unique<KeyColumn>(type);
  DataChunk column;
  column.Initialize(duckdb::Allocator::DefaultAllocator(), {type});
  BatchCursor batches(rows);
  while (const Slice* batch = batches.next()) {
    query.cancellation.check();
    column.Reset();
    read_column(*batch, request.column, column.data[0]);
    keys->read(column.data[0], nullptr, batch->rows.size());
    add_to_filter(*keys, batch->rows.size(), request.filter, is_shared);
  }
}

}  // namespace

adapt::BloomFilters fill_filters(const QueryParts& query, FillFilters command) {
  const std::shared_ptr<Hold> hold = query.exchange.hold(command.hold);
  const std::size_t filters = command.requests.size();
  const std::size_t threads_for_each =
      std::max<std::size_t>(std::min<std::size_t>(hold->sizes().rows / kKeysWorthAThread,
                                                  thread_count(query.client()) / std::max<std::size_t>(filters, 1)),
                            1);
  std::deque<LocalSlices> rows;
  for (FilterRequest& request : command.requests) {
    request.filter.words.resize(request.word_count);
    rows.emplace_back(hold, std::vector{Take{}});
  }
  parallel_for(query.client(), filters * threads_for_each, [&](std::size_t task) {
    FilterRequest& request = command.requests[task % filters];
    add_keys(query, rows[task % filters], hold->types()[request.column], request, threads_for_each > 1);
  });
  adapt::BloomFilters filled;
  for (FilterRequest& request : command.requests) {
    filled.words.push_back(std::move(request.filter.words));
  }
  return filled;
}

}  // namespace merganser
