#include "exec/group/group_table.h"

#include <bit>

#include "exec/keys/hash_kernels.h"

namespace merganser {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::uint32_t kMostGroups = 1U << 30;
constexpr std::uint32_t kGroupsInCache = 1U << 14;

template <class T>
bool same_value(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, Bits128>) {
    return ((a.low ^ b.low) | (a.high ^ b.high)) == 0;
  } else {
    return a == b;
  }
}

// One key's values in a batch, and the groups that their rows found.
struct KeyToCheck {
  const UnifiedVectorFormat& values;
  const std::uint8_t* nulls;
  const std::uint8_t* const* groups;
  GroupShape::Key place;

  [[nodiscard]] std::uint8_t is_null(idx_t i) const { return nulls != nullptr ? nulls[i] : 0; }
};

template <class T>
void flag_other_values(const KeyToCheck key, idx_t count, std::uint8_t* __restrict differs) {
  for_each_value<T>(key.values, nullptr, count, [=](idx_t i, const T& value) {
    const std::uint8_t* group = key.groups[i];
    const auto is_other = static_cast<std::uint8_t>(!same_value(value, load<T>(group + key.place.offset)));
    differs[i] |= (is_other & (key.is_null(i) ^ 1U)) | (group[key.place.null_offset] ^ key.is_null(i));
  });
}

// The processor cannot guess which strings are short enough to be inlined, so the long ones get a second loop.
void flag_other_strings(const KeyToCheck key, idx_t count, std::uint8_t* __restrict differs) {
  Batch<std::uint32_t> long_rows;
  idx_t long_count = 0;
  for_each_value<string_t>(key.values, nullptr, count, [&, key](idx_t i, const string_t& text) {
    const std::uint8_t* group = key.groups[i];
    const auto value = std::bit_cast<Bits128>(text);
    const auto stored = load<Bits128>(group + key.place.offset);
    const auto is_inlined = static_cast<std::uint8_t>(text.IsInlined());
    const std::uint8_t is_other = static_cast<std::uint8_t>(value.low != stored.low) |
                                  (is_inlined & static_cast<std::uint8_t>(value.high != stored.high));
    differs[i] |= (is_other & (key.is_null(i) ^ 1U)) | (group[key.place.null_offset] ^ key.is_null(i));
    prefetch(is_inlined != 0 ? group : std::bit_cast<const std::uint8_t*>(stored.high));
    long_rows[long_count] = i;
    long_count += (is_inlined | is_other | key.is_null(i)) ^ 1U;
  });
  for_each_value<string_t>(key.values, long_rows.data(), long_count, [&, key](idx_t n, const string_t& text) {
    const idx_t i = long_rows[n];
    differs[i] |= static_cast<std::uint8_t>(!same_bytes(text, load<string_t>(key.groups[i] + key.place.offset)));
  });
}

template <class Use>
void with_key_type(const LogicalType& type, std::size_t width, Use&& use) {
  if (type.InternalType() == PhysicalType::VARCHAR) {
    return use(string_t("", 0));
  }
  with_width(width, use);
}

// Estimates the bytes of the values. All of a list vector's items count, even those that the vector's rows do not use.
std::uint64_t bytes_of(Vector& values, idx_t count) {
  switch (values.GetType().InternalType()) {
    case PhysicalType::VARCHAR: {
      UnifiedVectorFormat format;
      values.ToUnifiedFormat(count, format);
      std::uint64_t bytes = count * sizeof(string_t);
      for_each_value<string_t>(format, nullptr, count, [&](idx_t i, const string_t& text) {
        if (format.validity.RowIsValid(format.sel->get_index(i))) {
          bytes += text.GetSize();
        }
      });
      return bytes;
    }
    case PhysicalType::LIST:
      return bytes_of(duckdb::ListVector::GetEntry(values), duckdb::ListVector::GetListSize(values));
    case PhysicalType::ARRAY:
      return count * duckdb::ArrayType::GetSize(values.GetType()) * kWord;
    case PhysicalType::STRUCT: {
      std::uint64_t bytes = 0;
      for (const auto& field : duckdb::StructVector::GetEntries(values)) {
        bytes += bytes_of(*field, count);
      }
      return bytes;
    }
    default:
      return count * duckdb::GetTypeIdSize(values.GetType().InternalType());
  }
}

}  // namespace

GroupTable::GroupTable(const GroupShape& shape, MemoryBudget& memory)
    : shape_(shape),
      memory_(memory),
      arena_(memory.allocator()),
      keys_(shape.key_types, shape.key_specs),
      key_columns_(shape.keys.size()) {}

std::uint64_t GroupTable::bytes() const {
  return (std::uint64_t{size_} * (shape_.stride + (2 * sizeof(Slot)))) + strings_.SizeInBytes() +
         arena_.AllocationSize() + (size_ * heap_bytes_per_group_) + kept_value_bytes_;
}

void GroupTable::destroy_states() {
  for (const GroupShape::Call& call : shape_.calls) {
    if (!call.aggregate->function.HasStateDestructorCallback()) {
      continue;
    }
    duckdb::AggregateInputData bound(call.aggregate->bind_info.get(), arena_);
    for (std::uint32_t first = 0; first < size_; first += kBatchRows) {
      const idx_t count = std::min<idx_t>(kBatchRows, size_ - first);
      for (idx_t i = 0; i < count; ++i) {
        found_[i] = row(first + i);
      }
      point_at_states(call.offset, count);
      call.aggregate->function.destructor(states_, bound, count);
    }
  }
}

void GroupTable::clear(bool frees_memory) {
  destroy_states();
  arena_.Destroy();
  size_ = heap_bytes_per_group_ = kept_value_bytes_ = 0;
  if (frees_memory) {
    capacity_ = 0;
    rows_ = Pages();
    slots_ = Pages();
    reservation_ = {};
  }
  strings_.Destroy();
  if (capacity_ != 0) {
    std::memset(slots_.data(), 0, slots_.size());
  }
}

void GroupTable::make_room(idx_t new_groups) {
  if (size_ + new_groups <= capacity_) {
    return;
  }
  if (size_ + new_groups > kMostGroups) {
    throw duckdb::OutOfMemoryException("One bucket has too many groups");
  }
  capacity_ = std::bit_ceil(size_ + new_groups);
  const std::size_t slot_count = std::size_t{capacity_} * 2;
  reservation_ =
      memory_.reserve(MemoryUse::kBuffer, (std::size_t{capacity_} * shape_.stride) + (slot_count * sizeof(Slot)));
  Pages rows(std::size_t{capacity_} * shape_.stride);
  if (size_ != 0) {
    std::memcpy(rows.data(), rows_.data(), std::size_t{size_} * shape_.stride);
  }
  rows_ = std::move(rows);
  slots_ = Pages(slot_count * sizeof(Slot));
  std::memset(slots_.data(), 0, slots_.size());
  Slot* slots = slots_.data<Slot>();
  for (std::uint32_t group = 0; group < size_; ++group) {
    prefetch(slots +
             (load<std::uint64_t>(row(std::min<idx_t>(group + kPrefetchDistance, size_ - 1))) & (slot_count - 1)));
    const auto hash = load<std::uint64_t>(row(group));
    std::size_t slot = hash & (slot_count - 1);
    while (slots[slot].group != 0) {
      slot = (slot + 1) & (slot_count - 1);
    }
    slots[slot] = {.tag = static_cast<std::uint32_t>(hash >> 32), .group = group + 1};
  }
}

// Finds or creates a group for each of the rows, by hash alone. Returns how many groups were created.
template <bool kWholeHash>
idx_t GroupTable::claim_slots(const std::uint64_t* hashes, const std::uint32_t* rows_to_find, idx_t count) {
  Slot* slots = slots_.data<Slot>();
  std::uint8_t* rows = rows_.data();
  const std::size_t stride = shape_.stride;
  const std::size_t mask = (std::size_t{capacity_} * 2) - 1;
  const bool is_far = size_ > kGroupsInCache;
  std::uint32_t size = size_;
  for (idx_t n = 0; n < count; ++n) {
    if (is_far && n + kPrefetchDistance < count) {
      prefetch(slots + (hashes[rows_to_find[n + kPrefetchDistance]] & mask));
    }
    const idx_t i = rows_to_find[n];
    const std::uint64_t hash = hashes[i];
    const auto tag = static_cast<std::uint32_t>(hash >> 32);
    std::size_t slot = hash & mask;
    const auto is_its = [&](Slot taken) {
      return taken.tag == tag && (!kWholeHash || load<std::uint64_t>(rows + ((taken.group - 1) * stride)) == hash);
    };
    while (slots[slot].group != 0 && !is_its(slots[slot])) {
      slot = (slot + 1) & mask;
    }
    if (slots[slot].group == 0) {
      fresh_[size - size_] = i;
      store(rows + (size * stride), hash);
      slots[slot] = {.tag = tag, .group = ++size};
    }
    found_[i] = rows + ((slots[slot].group - 1) * stride);
    if (is_far) {
      prefetch(found_[i] + kWord);
      prefetch(found_[i] + stride - 1);
    }
  }
  return size - std::exchange(size_, size);
}

// Where equal keys come together, only the first of each run is looked up. That spares the processor guessing at each
// row whether its group is new.
idx_t GroupTable::claim_slots_by_runs(const std::uint64_t* hashes, idx_t count) {
  Batch<std::uint8_t> starts_run;
  starts_run[0] = 1;
  for (idx_t i = 1; i < count; ++i) {
    starts_run[i] = static_cast<std::uint8_t>(hashes[i] != hashes[i - 1]);
  }
  const idx_t runs = select_flagged(starts_run.data(), count, 1, retries_.data());
  const idx_t created = claim_slots<false>(hashes, retries_.data(), runs);
  for (idx_t i = 0, run = 0; runs < count && i < count; ++i) {
    run += starts_run[i];
    found_[i] = found_[retries_[run - 1]];
  }
  return created;
}

void GroupTable::store_keys(idx_t fresh_count) {
  std::uint8_t* first = row(size_ - fresh_count);
  const std::size_t stride = shape_.stride;
  for (std::size_t at = 0; at < shape_.fresh_states.size(); at += kWord) {
    const auto word = load<std::uint64_t>(shape_.fresh_states.data() + at);
    for (idx_t n = 0; n < fresh_count; ++n) {
      store(first + (n * stride) + kWord + at, word);
    }
  }
  for (idx_t n = 0; !shape_.has_plain_states && n < fresh_count; ++n) {
    for (const GroupShape::Call& call : shape_.calls) {
      call.aggregate->function.initialize(call.aggregate->function, first + (n * stride) + call.offset);
    }
  }
  for (std::size_t k = 0; k < shape_.keys.size(); ++k) {
    const GroupShape::Key key = shape_.keys[k];
    const std::uint8_t* nulls = keys_.key(k).nulls();
    with_key_type(shape_.key_types[k], key.width, [&]<class T>(T blank) {
      for_each_value<T>(key_columns_[k], fresh_.data(), fresh_count, [&](idx_t n, T value) {
        const std::uint8_t is_null = nulls != nullptr ? nulls[fresh_[n]] : 0;
        if (is_null != 0) {
          value = blank;
        }
        if constexpr (std::is_same_v<T, string_t>) {
          if (!value.IsInlined()) {
            value = strings_.AddBlob(value);
          }
        }
        store(first + (n * stride) + key.offset, value);
        first[(n * stride) + key.null_offset] = is_null;
      });
    });
  }
}

// Lists in `retries_` the rows that found the group of another key, and returns how many there are.
idx_t GroupTable::find_strangers(idx_t count) {
  Batch<std::uint8_t> differs{};
  for (std::size_t k = 0; k < shape_.keys.size(); ++k) {
    const KeyToCheck key{
        .values = key_columns_[k], .nulls = keys_.key(k).nulls(), .groups = found_.data(), .place = shape_.keys[k]};
    if (shape_.key_types[k].InternalType() == PhysicalType::VARCHAR) {
      flag_other_strings(key, count, differs.data());
    } else {
      with_width(key.place.width, [&]<class T>(T) { flag_other_values<T>(key, count, differs.data()); });
    }
  }
  return select_flagged(differs.data(), count, 1, retries_.data());
}

void GroupTable::find_groups(DataChunk& rows) {
  const idx_t count = rows.size();
  make_room(count);
  keys_.read(rows);
  for (std::size_t k = 0; k < key_columns_.size(); ++k) {
    rows.data[k].ToUnifiedFormat(count, key_columns_[k]);
  }
  const std::uint64_t* hashes = keys_.hash();
  store_keys(claim_slots_by_runs(hashes, count));

  std::vector<std::uint64_t> again;
  for (idx_t strangers = find_strangers(count); strangers > 0; strangers = find_strangers(count)) {
    for (idx_t n = 0; !again.empty() && n < strangers; ++n) {
      again[retries_[n]] = mix(again[retries_[n]] + kHashChain);
    }
    if (again.empty()) {
      again.assign(hashes, hashes + count);
    }
    store_keys(claim_slots<true>(again.data(), retries_.data(), strangers));
  }
}

void GroupTable::point_at_states(std::uint32_t offset, idx_t count) {
  auto* __restrict states = FlatVector::GetData<std::uint8_t*>(states_);
  for (idx_t i = 0; i < count; ++i) {
    states[i] = found_[i] + offset;
  }
}

void GroupTable::update(const GroupShape::Call& call, Vector* arguments, idx_t count) {
  duckdb::AggregateInputData bound(call.aggregate->bind_info.get(), arena_);
  call.aggregate->function.update(arguments, bound, call.aggregate->children.size(), states_, count);
}

void GroupTable::update_filtered(const GroupShape::Call& call, DataChunk& input) {
  UnifiedVectorFormat condition;
  input.data[*call.filter].ToUnifiedFormat(input.size(), condition);
  SelectionVector passed(input.size());
  idx_t count = 0;
  auto* states = FlatVector::GetData<std::uint8_t*>(states_);
  for_each_value<std::uint8_t>(condition, nullptr, input.size(), [&](idx_t i, std::uint8_t holds) {
    passed.set_index(count, i);
    states[count] = found_[i] + call.offset;
    count += holds != 0 && condition.validity.RowIsValid(condition.sel->get_index(i)) ? 1 : 0;
  });
  std::vector<Vector> arguments;
  for (std::size_t column = call.first_argument; column < *call.filter; ++column) {
    arguments.emplace_back(input.data[column], passed, count);
  }
  if (count > 0) {
    update(call, arguments.data(), count);
  }
}

void GroupTable::add_input(DataChunk& input) {
  find_groups(input);
  update_states(input);
}

void GroupTable::update_states(DataChunk& input) {
  std::uint64_t one_value_bytes = 0;
  for (const GroupShape::Call& call : shape_.calls) {
    for (std::size_t i = 0; call.growth != GroupShape::Growth::kNone && i < call.aggregate->children.size(); ++i) {
      (call.growth == GroupShape::Growth::kOneValue ? one_value_bytes : kept_value_bytes_) +=
          bytes_of(input.data[call.first_argument + i], input.size());
    }
    if (call.filter) {
      update_filtered(call, input);
    } else {
      point_at_states(call.offset, input.size());
      update(call, input.data.data() + call.first_argument, input.size());
    }
  }
  heap_bytes_per_group_ = std::max(heap_bytes_per_group_, one_value_bytes / std::max<idx_t>(input.size(), 1));
}

void GroupTable::add_partial(DataChunk& partial) {
  const idx_t count = partial.size();
  find_groups(partial);
  Batch<std::uint8_t*> sources;
  Vector incoming(LogicalType::POINTER, reinterpret_cast<duckdb::data_ptr_t>(sources.data()));
  const auto words_at = [&](std::size_t word) {
    return FlatVector::GetData<std::uint64_t>(partial.data[shape_.keys.size() + word]);
  };
  for (const GroupShape::Call& call : shape_.calls) {
    const duckdb::AggregateFunction& function = call.aggregate->function;
    if (shape_.has_plain_states) {
      const std::size_t words = duckdb::AlignValue(function.state_size(function)) / kWord;
      incoming_states_.resize(std::max(incoming_states_.size(), count * words));
      for (std::size_t word = 0; word < words; ++word) {
        const std::uint64_t* values = words_at((call.offset / kWord) - 1 + word);
        for (idx_t i = 0; i < count; ++i) {
          incoming_states_[(i * words) + word] = values[i];
        }
      }
      for (idx_t i = 0; i < count; ++i) {
        sources[i] = reinterpret_cast<std::uint8_t*>(&incoming_states_[i * words]);
      }
    } else {
      std::memcpy(static_cast<void*>(sources.data()), words_at(0), count * kWord);
      for (idx_t i = 0; i < count; ++i) {
        sources[i] += call.offset;
      }
    }
    duckdb::AggregateInputData bound(call.aggregate->bind_info.get(), arena_);
    point_at_states(call.offset, count);
    function.combine(incoming, states_, bound, count);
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
      for (idx_t i = 0; i < count; ++i) {
        values[i] = load<T>(first + (i * stride) + key.offset);
      }
    });
    Batch<std::uint8_t> nulls;
    for (idx_t i = 0; i < count; ++i) {
      nulls[i] = first[(i * stride) + key.null_offset];
    }
    apply_nulls(nulls.data(), count, out.data[k]);
  }
  out.SetCardinality(count);
}

void GroupTable::read_partial(RowRange groups, DataChunk& out) const {
  read_keys(groups, out);
  if (!shape_.has_plain_states) {
    auto* addresses = FlatVector::GetData<std::uint64_t>(out.data.back());
    for (idx_t i = 0; i < groups.size(); ++i) {
      addresses[i] = reinterpret_cast<std::uintptr_t>(row(groups.begin + i));
    }
    return;
  }
  const std::size_t stride = shape_.stride;
  for (std::size_t c = shape_.keys.size(); c < out.ColumnCount(); ++c) {
    const std::uint8_t* first = row(groups.begin) + ((c - shape_.keys.size() + 1) * kWord);
    auto* words = FlatVector::GetData<std::uint64_t>(out.data[c]);
    for (idx_t i = 0; i < groups.size(); ++i) {
      words[i] = load<std::uint64_t>(first + (i * stride));
    }
  }
}

void GroupTable::read_final(RowRange groups, DataChunk& out) {
  read_keys(groups, out);
  for (idx_t i = 0; i < groups.size(); ++i) {
    found_[i] = row(groups.begin + i);
  }
  std::size_t column = shape_.keys.size();
  for (const GroupShape::Call& call : shape_.calls) {
    duckdb::AggregateInputData bound(call.aggregate->bind_info.get(), arena_);
    point_at_states(call.offset, groups.size());
    call.aggregate->function.finalize(states_, bound, out.data[column++], groups.size(), 0);
  }
}

}  // namespace merganser
