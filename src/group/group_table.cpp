#include "group/group_table.h"

#include <bit>

#include "keys/hash_kernels.h"

namespace merganser {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::uint32_t kMostGroups = 1U << 30;
constexpr std::uint32_t kGroupsInCache = 1U << 14;

template <class T>
bool same_value(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, string_t>) {
    return same_bytes(a, b);
  } else if constexpr (std::is_same_v<T, Bits128>) {
    return ((a.low ^ b.low) | (a.high ^ b.high)) == 0;
  } else {
    return a == b;
  }
}

template <class Use>
void with_key_type(const LogicalType& type, std::size_t width, Use&& use) {
  if (type.InternalType() == PhysicalType::VARCHAR) return use(string_t("", 0));
  with_width(width, use);
}

}  // namespace

GroupTable::GroupTable(const GroupShape& shape, MemoryBudget& memory)
    : shape_(shape),
      memory_(memory),
      unused_arena_(duckdb::Allocator::DefaultAllocator()),
      keys_(shape.key_types, shape.key_specs),
      key_columns_(shape.keys.size()) {}

std::uint64_t GroupTable::bytes() const {
  return (std::uint64_t{size_} * (shape_.stride + (2 * sizeof(Slot)))) + strings_.SizeInBytes();
}

void GroupTable::clear(bool frees_memory) {
  size_ = 0;
  if (frees_memory) {
    capacity_ = 0;
    rows_ = Pages();
    slots_ = Pages();
    reservation_ = {};
  }
  strings_.Destroy();
  if (capacity_ != 0) std::memset(slots_.data(), 0, slots_.size());
}

void GroupTable::make_room(idx_t new_groups) {
  if (size_ + new_groups <= capacity_) return;
  if (size_ + new_groups > kMostGroups) throw duckdb::OutOfMemoryException("One bucket has too many groups");
  capacity_ = std::bit_ceil(size_ + new_groups);
  const std::size_t slot_count = std::size_t{capacity_} * 2;
  reservation_ =
      memory_.reserve(MemoryUse::kBuffer, (std::size_t{capacity_} * shape_.stride) + (slot_count * sizeof(Slot)));
  Pages rows(std::size_t{capacity_} * shape_.stride);
  if (size_ != 0) std::memcpy(rows.data(), rows_.data(), std::size_t{size_} * shape_.stride);
  rows_ = std::move(rows);
  slots_ = Pages(slot_count * sizeof(Slot));
  std::memset(slots_.data(), 0, slots_.size());
  Slot* slots = slots_.data<Slot>();
  for (std::uint32_t group = 0; group < size_; ++group) {
    const auto hash = load<std::uint64_t>(row(group));
    std::size_t slot = hash & (slot_count - 1);
    while (slots[slot].group != 0) slot = (slot + 1) & (slot_count - 1);
    slots[slot] = {.tag = static_cast<std::uint32_t>(hash >> 32), .group = group + 1};
  }
}

// Returns how many groups it began.
template <bool kAllRows>
idx_t GroupTable::claim_slots(const std::uint64_t* hashes, idx_t count) {
  Slot* slots = slots_.data<Slot>();
  std::uint8_t* rows = rows_.data();
  const std::size_t stride = shape_.stride;
  const std::size_t mask = (std::size_t{capacity_} * 2) - 1;
  const bool is_far = kAllRows && size_ > kGroupsInCache;
  std::uint32_t size = size_;
  for (idx_t n = 0; n < count; ++n) {
    if (is_far && n + kPrefetchDistance < count) prefetch(slots + (hashes[n + kPrefetchDistance] & mask));
    const idx_t i = kAllRows ? n : retries_[n];
    const std::uint64_t hash = hashes[i];
    const auto tag = static_cast<std::uint32_t>(hash >> 32);
    std::size_t slot = hash & mask;
    const auto is_its = [&](Slot taken) {
      return taken.tag == tag && (kAllRows || load<std::uint64_t>(rows + ((taken.group - 1) * stride)) == hash);
    };
    while (slots[slot].group != 0 && !is_its(slots[slot])) slot = (slot + 1) & mask;
    if (slots[slot].group == 0) {
      fresh_[size - size_] = i;
      store(rows + (size * stride), hash);
      slots[slot] = {.tag = tag, .group = ++size};
    }
    found_[i] = rows + ((slots[slot].group - 1) * stride);
    if (is_far) prefetch(found_[i] + stride - 1);
  }
  return size - std::exchange(size_, size);
}

void GroupTable::store_keys(idx_t fresh_count) {
  std::uint8_t* first = row(size_ - fresh_count);
  const std::size_t stride = shape_.stride;
  for (std::size_t at = 0; at < shape_.fresh_states.size(); at += kWord) {
    const auto word = load<std::uint64_t>(shape_.fresh_states.data() + at);
    for (idx_t n = 0; n < fresh_count; ++n) store(first + (n * stride) + kWord + at, word);
  }
  for (std::size_t k = 0; k < shape_.keys.size(); ++k) {
    const GroupShape::Key key = shape_.keys[k];
    const std::uint8_t* nulls = keys_.key(k).nulls();
    with_key_type(shape_.key_types[k], key.width, [&]<class T>(T blank) {
      for_each_value<T>(key_columns_[k], fresh_.data(), fresh_count, [&](idx_t n, T value) {
        const std::uint8_t is_null = nulls != nullptr ? nulls[fresh_[n]] : 0;
        if (is_null != 0) value = blank;
        if constexpr (std::is_same_v<T, string_t>) {
          if (!value.IsInlined()) value = strings_.AddBlob(value);
        }
        store(first + (n * stride) + key.offset, value);
        first[(n * stride) + key.null_offset] = is_null;
      });
    });
  }
}

// Lists the rows whose group has another key, and returns how many there are.
idx_t GroupTable::find_strangers(idx_t count) {
  Batch<std::uint8_t> differs{};
  for (std::size_t k = 0; k < shape_.keys.size(); ++k) {
    const GroupShape::Key key = shape_.keys[k];
    const std::uint8_t* nulls = keys_.key(k).nulls();
    with_key_type(shape_.key_types[k], key.width, [&]<class T>(T) {
      for_each_value<T>(key_columns_[k], nullptr, count, [&, nulls](idx_t i, const T& value) {
        const std::uint8_t* group = found_[i];
        const bool is_null = nulls != nullptr && nulls[i] != 0;
        const bool same = is_null || same_value(value, load<T>(group + key.offset));
        differs[i] |= static_cast<std::uint8_t>(!same) | (group[key.null_offset] ^ static_cast<std::uint8_t>(is_null));
      });
    });
  }
  return select_flagged(differs.data(), count, 1, retries_.data());
}

void GroupTable::find_groups(DataChunk& rows) {
  const idx_t count = rows.size();
  make_room(count);
  keys_.read(rows);
  for (std::size_t k = 0; k < key_columns_.size(); ++k) rows.data[k].ToUnifiedFormat(count, key_columns_[k]);
  const std::uint64_t* hashes = keys_.hash();
  store_keys(claim_slots<true>(hashes, count));

  std::vector<std::uint64_t> again;
  for (idx_t strangers = find_strangers(count); strangers > 0; strangers = find_strangers(count)) {
    for (idx_t n = 0; !again.empty() && n < strangers; ++n) again[retries_[n]] = mix(again[retries_[n]] + kHashChain);
    if (again.empty()) again.assign(hashes, hashes + count);
    store_keys(claim_slots<false>(again.data(), strangers));
  }
}

void GroupTable::point_at_states(std::uint32_t offset, idx_t count) {
  auto* __restrict states = FlatVector::GetData<std::uint8_t*>(states_);
  for (idx_t i = 0; i < count; ++i) states[i] = found_[i] + offset;
}

void GroupTable::add_input(DataChunk& input) {
  find_groups(input);
  for (const GroupShape::Call& call : shape_.calls) {
    duckdb::AggregateInputData bound(call.aggregate->bind_info.get(), unused_arena_);
    point_at_states(call.offset, input.size());
    call.aggregate->function.update(input.data.data() + call.first_argument, bound, call.aggregate->children.size(),
                                    states_, input.size());
  }
}

void GroupTable::add_partial(DataChunk& partial) {
  const idx_t count = partial.size();
  find_groups(partial);
  const std::size_t words = partial.ColumnCount() - shape_.keys.size();
  incoming_states_.resize(kBatchRows * words);
  for (std::size_t word = 0; word < words; ++word) {
    const auto* values = FlatVector::GetData<std::uint64_t>(partial.data[shape_.keys.size() + word]);
    for (idx_t i = 0; i < count; ++i) incoming_states_[(i * words) + word] = values[i];
  }
  Batch<std::uint64_t*> sources;
  Vector incoming(LogicalType::POINTER, reinterpret_cast<duckdb::data_ptr_t>(sources.data()));
  for (const GroupShape::Call& call : shape_.calls) {
    for (idx_t i = 0; i < count; ++i) sources[i] = &incoming_states_[(i * words) + (call.offset / kWord) - 1];
    duckdb::AggregateInputData bound(call.aggregate->bind_info.get(), unused_arena_);
    point_at_states(call.offset, count);
    call.aggregate->function.combine(incoming, states_, bound, count);
  }
}

void GroupTable::read_keys(RowRange groups, DataChunk& out) const {
  const std::uint8_t* first = row(groups.begin);
  const std::size_t stride = shape_.stride;
  const idx_t count = groups.size();
  for (std::size_t k = 0; k < shape_.keys.size(); ++k) {
    const GroupShape::Key key = shape_.keys[k];
    with_width(key.width, [&]<class T>(T) {
      auto* values = reinterpret_cast<T*>(FlatVector::GetData(out.data[k]));
      for (idx_t i = 0; i < count; ++i) values[i] = load<T>(first + (i * stride) + key.offset);
    });
    Batch<std::uint8_t> nulls;
    for (idx_t i = 0; i < count; ++i) nulls[i] = first[(i * stride) + key.null_offset];
    apply_nulls(nulls.data(), count, out.data[k]);
  }
  out.SetCardinality(count);
}

void GroupTable::read_partial(RowRange groups, DataChunk& out) const {
  read_keys(groups, out);
  const std::size_t stride = shape_.stride;
  for (std::size_t c = shape_.keys.size(); c < out.ColumnCount(); ++c) {
    const std::uint8_t* first = row(groups.begin) + ((c - shape_.keys.size() + 1) * kWord);
    auto* words = FlatVector::GetData<std::uint64_t>(out.data[c]);
    for (idx_t i = 0; i < groups.size(); ++i) words[i] = load<std::uint64_t>(first + (i * stride));
  }
}

void GroupTable::read_final(RowRange groups, DataChunk& out) {
  read_keys(groups, out);
  for (idx_t i = 0; i < groups.size(); ++i) found_[i] = row(groups.begin + i);
  std::size_t column = shape_.keys.size();
  for (const GroupShape::Call& call : shape_.calls) {
    duckdb::AggregateInputData bound(call.aggregate->bind_info.get(), unused_arena_);
    point_at_states(call.offset, groups.size());
    call.aggregate->function.finalize(states_, bound, out.data[column++], groups.size(), 0);
  }
}

}  // namespace merganser
