#include "exec/hold/hold_writer.h"

#include <bit>
#include <numeric>

#include "exec/keys/hash_kernels.h"

namespace merganser {
namespace {

// Once a hold has proved large, its blocks share slabs of huge pages, which saves most of the page faults.
constexpr std::size_t kSlabBytes = 4 * kBlockBytes;
constexpr std::size_t kHeaderAllowance = 4096;

std::size_t string_bytes(DataChunk& rows) {
  std::size_t bytes = 0;
  for (Vector& column : rows.data) {
    if (column.GetType().InternalType() != PhysicalType::VARCHAR) {
      continue;
    }
    UnifiedVectorFormat format;
    column.ToUnifiedFormat(rows.size(), format);
    for_each_value<string_t>(format, nullptr, rows.size(), [&](idx_t i, const string_t& text) {
      if (format.validity.RowIsValid(format.sel->get_index(i))) {
        bytes += text.GetSize();
      }
    });
  }
  return bytes;
}

}  // namespace

HoldWriter::HoldWriter(Hold& hold, HoldSpec spec)
    : hold_(hold), spec_(std::move(spec)), observer_(spec_, hold.types(), mix(hold.next_seed())) {
  if (!spec_.keys.empty()) {
    keys_.emplace(hold.types(), spec_.keys);
  }
  for (const std::uint32_t width : hold.widths()) {
    columns_.emplace_back(width);
  }
  index_hot_keys();
}

void HoldWriter::index_hot_keys() {
  const std::size_t count = spec_.copied_hashes.size() + spec_.dealt_hashes.size();
  if (count == 0) {
    return;
  }
  hot_.resize(std::bit_ceil(count * 32));
  const auto insert = [&](std::uint64_t hash, std::uint16_t bucket) {
    std::size_t slot = hash % hot_.size();
    while (hot_[slot].bucket != 0) {
      slot = (slot + 1) % hot_.size();
    }
    hot_[slot] = {.hash = hash, .bucket = bucket};
  };
  for (const std::uint64_t hash : spec_.copied_hashes) {
    insert(hash, kCopiedBucket);
  }
  for (const std::uint64_t hash : spec_.dealt_hashes) {
    insert(hash, kDealtBucket);
  }
}

void HoldWriter::append(DataChunk& rows) {
  if (rows.size() == 0) {
    return;
  }
  if (rows.size() == 1 || string_bytes(rows) <= kBlockBytes) {
    return stage(rows);
  }
  // A batch of wide rows is appended in halves, to keep blocks near kBlockBytes.
  for (const auto& [begin, end] : {std::pair{idx_t{0}, rows.size() / 2}, std::pair{rows.size() / 2, rows.size()}}) {
    DataChunk half;
    half.InitializeEmpty(rows.GetTypes());
    half.Slice(rows, SelectionVector(begin, end - begin), end - begin);
    append(half);
  }
}

void HoldWriter::stage(DataChunk& rows) {
  const idx_t count = rows.size();
  observer_.add_to_sketches(rows);
  if (keys_) {
    keys_->read(rows);
    observer_.add_bounds(*keys_, count);
    if (const std::uint8_t* nulls = keys_->unmatchable()) {
      sizes_.null_key_rows += std::count(nulls, nulls + count, 1);
    }
    if (spec_.bucketing != Bucketing::kNone) {
      assign_buckets(rows);
    }
  }
  std::size_t bytes = 0;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    columns_[c].append(rows.data[c], count);
    bytes += columns_[c].bytes();
  }
  staged_rows_ += count;
  const std::size_t next_batch = bytes * std::min<std::size_t>(kBatchRows, staged_rows_) / staged_rows_;
  if (bytes + next_batch + kHeaderAllowance > kBlockBytes) {
    flush();
  }
}

void HoldWriter::assign_buckets(DataChunk& rows) {
  if (!keys_) {
    return;
  }
  const idx_t count = rows.size();
  const std::uint64_t* __restrict hashes = keys_->hash();
  const std::uint8_t* nulls = keys_->unmatchable();
  observer_.sample(rows, hashes, nulls);

  buckets_.resize(staged_rows_ + count);
  std::uint16_t* __restrict buckets = buckets_.data() + staged_rows_;
  const unsigned shift = spec_.bucketing == Bucketing::kForRouting ? kRoutingShift : kSpillShift;
  for (idx_t i = 0; i < count; ++i) {
    buckets[i] = (hashes[i] >> shift) % adapt::kBuckets;
  }
  const std::size_t mask = hot_.size() - 1;
  for (idx_t i = 0; !hot_.empty() && i < count; ++i) {
    std::size_t slot = hashes[i] & mask;
    // The two tests are combined without &&, so that there is one rarely taken branch whether or not the row is hot.
    while ((static_cast<int>(hot_[slot].bucket != 0) & static_cast<int>(hot_[slot].hash != hashes[i])) != 0) {
      slot = (slot + 1) & mask;
    }
    buckets[i] = std::max(buckets[i], hot_[slot].bucket);
  }
  for (idx_t i = 0; nulls != nullptr && i < count; ++i) {
    buckets[i] = nulls[i] != 0 ? kNullBucket : buckets[i];
  }
}

std::vector<std::uint32_t> HoldWriter::sort_by_bucket() {
  std::vector<std::uint32_t> starts(kBucketsInBlock + 1);
  for (const std::uint16_t bucket : buckets_) {
    ++starts[bucket + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint32_t> next = starts;
  sorted_.resize(staged_rows_);
  std::uint32_t* __restrict sorted = sorted_.data();
  for (std::uint32_t row = 0, rows = staged_rows_; row < rows; ++row) {
    sorted[next[buckets_[row]]++] = row;
  }
  buckets_.clear();
  observer_.add_buckets(starts);
  return starts;
}

void HoldWriter::flush() {
  if (staged_rows_ == 0) {
    return;
  }
  std::vector<ColumnShape> shapes;
  shapes.reserve(columns_.size());
  for (const StagedColumn& column : columns_) {
    shapes.push_back(column.shape());
  }
  StoredBlock block{.layout = BlockLayout(staged_rows_, std::move(shapes)), .order = order_};
  const bool sorted = !buckets_.empty();
  if (sorted) {
    block.bucket_starts = sort_by_bucket();
  }

  const std::size_t size = block.layout.bytes();
  std::uint8_t* resident = allocate(size);
  if (resident == nullptr) {
    spill_buffer_.resize(size);
  }
  std::uint8_t* bytes = resident != nullptr ? resident : spill_buffer_.data();
  block.layout.write_header(bytes);
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    columns_[c].write(sorted ? sorted_.data() : nullptr, block.layout.sections(c), bytes);
    columns_[c].clear();
  }
  if (resident != nullptr) {
    block.resident = std::make_shared<const Block>(block.layout, bytes, slab_);
    sizes_.memory_bytes += size;
  } else {
    block.file_offset = hold_.spill(spill_buffer_);
  }
  sizes_.rows += std::exchange(staged_rows_, 0);
  sizes_.wire_bytes += size;
  hold_.add(std::move(block));
}

std::uint8_t* HoldWriter::allocate(std::size_t bytes) {
  if (hold_.memory().spill_is_forced()) {
    return nullptr;
  }
  if (!slab_ || slab_used_ + bytes > slab_->pages.size()) {
    const std::size_t size = sizes_.wire_bytes >= kBlockBytes ? std::max(bytes, kSlabBytes) : bytes;
    std::optional<Reservation> reservation = hold_.memory().try_reserve(MemoryUse::kHold, size);
    if (!reservation) {
      return nullptr;
    }
    slab_ = std::make_shared<Slab>(std::move(*reservation), Pages(size));
    slab_used_ = 0;
  }
  return slab_->pages.data() + std::exchange(slab_used_, slab_used_ + bytes);
}

void HoldWriter::set_order(std::uint64_t order) {
  flush();
  order_ = order;
}

void HoldWriter::finish() {
  flush();
  adapt::Summary summary;
  summary.add(sizes_);
  observer_.report(summary);
  hold_.observe(summary);
}

}  // namespace merganser
