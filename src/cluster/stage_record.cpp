#include "cluster/stage_record.h"

#include <xxhash.h>

#include <format>

namespace merganser {
namespace {

std::string digest_of(ByteSpan bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return std::format("{:016x}{:016x}", hash.high64, hash.low64);
}

// The rows of one scan on all segments, with the cuts between segments closed.
std::vector<FileShare> all_files_of(std::span<const StageShare> shares, std::size_t scan) {
  std::vector<FileShare> files;
  for (const StageShare& share : shares) {
    for (const FileShare& file : share[scan].files) {
      if (files.empty() || files.back().path != file.path || files.back().end_row != file.first_row) {
        files.push_back(file);
        continue;
      }
      FileShare& joined = files.back();
      joined.end_row = file.end_row;
      if (joined.extras && file.extras) {
        joined.extras->deleted.add_later(file.extras->deleted);
      }
    }
  }
  return files;
}

struct EncodedRecord {
  StageRecord record;
  std::vector<Bytes> summaries{};  // the total, and then each segment's

  void fields(auto& io) {
    StageResult& result = record.result;
    io(record.number, record.run, record.circumstances, result.figures.rows, result.figures.null_key_rows,
       result.figures.bytes, result.passes, result.rows_taken, summaries);
  }
};

}  // namespace

Bytes encode_record(const StageRecord& record) {
  EncodedRecord encoded{.record = record};
  if (const auto& summary = record.result.figures.summary) {
    encoded.summaries.push_back(adapt::encode(summary->total));
    std::ranges::transform(summary->segments, std::back_inserter(encoded.summaries), adapt::encode);
  }
  return wire::encode(encoded);
}

StageRecord decode_record(ByteSpan bytes) {
  auto [record, summaries] = wire::decode<EncodedRecord>(bytes);
  record.result.figures.is_counted = true;
  if (!summaries.empty()) {
    adapt::FoldedSummary& summary = record.result.figures.summary.emplace();
    summary.total = adapt::decode_summary(summaries[0]);
    std::transform(summaries.begin() + 1, summaries.end(), std::back_inserter(summary.segments), adapt::decode_summary);
  }
  return std::move(record);
}

std::string stage_key(const StageSpec& stage, const std::vector<std::string>& input_runs) {
  wire::Writer all;
  all(stage.number, stage.operators, stage.hold, stage.join_to_settle, stage.wants_summary, input_runs);
  for (const std::shared_ptr<const KeyFilterSpec>& filter : stage.filters) {
    all(*filter);
  }
  for (std::size_t scan = 0; !stage.shares.empty() && scan < stage.shares[0].size(); ++scan) {
    all(all_files_of(stage.shares, scan));
  }
  return digest_of(all.take());
}

std::string filters_key(const FillFilters& filters, const std::string& input_run) {
  wire::Writer all;
  all(filters, input_run);
  return digest_of(all.take());
}

std::string digest_of_rows(const Hold& rows) {
  std::vector<std::string> blocks;
  for (std::size_t b = 0; b < rows.block_count(); ++b) {
    const Slice all = rows.slice(b, rows.rows_of(b, {}), {});
    blocks.push_back(digest_of({all.block->bytes(), all.block->layout().bytes()}));
  }
  return digest_of(wire::encode(blocks));
}

}  // namespace merganser
