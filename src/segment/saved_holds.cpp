#include "segment/saved_holds.h"

#include "duck/serialization.h"
#include "duck/urls.h"

namespace merganser {
namespace {

// The first frame. Each block then has two: the starts of its buckets, and its bytes.
struct SavedHoldHeader {
  std::vector<std::string> types{};
  adapt::Sizes sizes{};
  std::uint64_t blocks = 0;
  void fields(auto& io) { io(types, sizes, blocks); }
};

void write_hold(const Hold& hold, const ExchangeFiles::PutFrame& put, const Cancellation& stopped) {
  SavedHoldHeader header{.sizes = hold.sizes(), .blocks = hold.block_count()};
  std::ranges::transform(hold.types(), std::back_inserter(header.types), serialized<LogicalType>);
  put(wire::encode(header));
  for (std::size_t b = 0; b < hold.block_count(); ++b) {
    stopped.check();
    const Slice all = hold.slice(b, hold.rows_of(b, {}), {});
    put(wire::encode(hold.bucket_starts(b)));
    put({all.block->bytes(), all.block->layout().bytes()});
  }
}

void add_loaded_block(Hold& hold, std::vector<std::uint32_t> bucket_starts, Bytes bytes) {
  struct Loaded {
    Reservation reservation;
    Bytes bytes;
  };
  StoredBlock block{.layout = BlockLayout::read_header(bytes, hold.widths()),
                    .bucket_starts = std::move(bucket_starts)};
  if (std::optional<Reservation> reservation = hold.memory().try_reserve(MemoryUse::kHold, bytes.size())) {
    const auto loaded = std::make_shared<Loaded>(std::move(*reservation), std::move(bytes));
    block.resident = std::make_shared<const Block>(block.layout, loaded->bytes.data(), loaded);
  } else {
    block.file_offset = hold.spill(bytes);
  }
  hold.add(std::move(block));
}

}  // namespace

void HoldSaver::save(std::shared_ptr<const Hold> hold, std::string path) {
  thread_.post([this, hold = std::move(hold), path = std::move(path)] {
    try {
      files_.write(path, [&](const ExchangeFiles::PutFrame& put) { write_hold(*hold, put, stopped_); });
    } catch (const std::exception&) {
      // The query does not need the file unless a segment is lost.
    }
  });
}

std::shared_ptr<Hold> load_hold(duckdb::ClientContext& client, const std::string& path, int segment,
                                MemoryBudget& memory, const Cancellation& cancellation) {
  std::shared_ptr<Hold> hold;
  const auto read = [&](const ExchangeFiles::NextFrame& next) {
    const auto header = wire::decode<SavedHoldHeader>(next());
    Types types;
    for (const std::string& type : header.types) {
      types.push_back(deserialized<LogicalType>(type, client));
    }
    hold = std::make_shared<Hold>(std::move(types), segment, memory);
    for (std::uint64_t b = 0; b < header.blocks; ++b) {
      cancellation.check();
      auto bucket_starts = wire::decode<std::vector<std::uint32_t>>(next());
      add_loaded_block(*hold, std::move(bucket_starts), next());
    }
    hold->observe({.payloads = {header.sizes}});
    hold->seal();
  };
  try {
    ExchangeFiles(client).read(path, read);
  } catch (const std::exception& error) {
    cancellation.check();
    throw duckdb::ConnectionException("Cannot read \"%s\" in exchange_directory: %s", without_url_keys(path),
                                      duckdb::ErrorData(error).RawMessage());
  }
  return hold;
}

}  // namespace merganser
