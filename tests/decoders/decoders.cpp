#include "decoders/decoders.h"

#include <xxhash.h>

#include <cinttypes>
#include <cstdio>

#include "adapt/summary.h"
#include "decoders/parquet_decoders.h"
#include "decoders/server_decoders.h"
#include "exec/hold/nested_codec.h"
#include "exec/hold/slice.h"
#include "merganser/error.h"
#include "protocol/messages.h"
#include "store/manifest.h"

namespace merganser::testing {
namespace {

using duckdb::Value;

template <class Refusal, void (*Decode)(const Bytes&)>
bool accepts(const Bytes& input) {
  try {
    Decode(input);
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

Value nested_value() {
  const Value numbers = Value::ARRAY(LogicalType::INTEGER, {Value::INTEGER(1), Value(LogicalType::INTEGER)});
  const Value words = Value::LIST({Value("short"), Value("longer than an inlined string")});
  const Value item = Value::STRUCT({{"numbers", numbers}, {"words", words}});
  return Value::LIST({item, Value(item.type())});
}

Bytes sound_nested() {
  Vector column(nested_value());
  column.Flatten(1);
  duckdb::RecursiveUnifiedVectorFormat format;
  Vector::RecursiveToUnifiedFormat(column, 1, format);
  Bytes bytes;
  encode_nested(format, 0, bytes);
  return bytes;
}

void use_nested(const Bytes& input) {
  static const LogicalType type = nested_value().type();
  Vector column(type, 1);
  decode_nested(input, column, 0);
}

Bytes sound_block() {
  const Bytes nested = sound_nested();
  const auto nested_size = static_cast<std::uint32_t>(nested.size());
  const BlockLayout layout(2, {{.width = 8, .has_nulls = 1}, {.heap_bytes = 20}, {.heap_bytes = 2 * nested_size}});
  Bytes block(layout.bytes(), 0);
  layout.write_header(block.data());
  store(block.data() + layout.sections(1).values, std::array<std::uint32_t, 3>{0, 3, 20});
  store(block.data() + layout.sections(2).values, std::array<std::uint32_t, 3>{0, nested_size, 2 * nested_size});
  for (const std::size_t at : {0U, nested_size}) {
    std::ranges::copy(nested, block.data() + layout.sections(2).heap + at);
  }
  return block;
}

void use_block(const Bytes& input) {
  static const Types types{LogicalType::BIGINT, LogicalType::BLOB, nested_value().type()};
  Slice rest{.block = Block::open(input, column_widths(types), nullptr), .rows = {}};
  rest.rows.end = rest.block->layout().rows();
  while (rest.rows.size() != 0) {
    DataChunk rows;
    rows.Initialize(duckdb::Allocator::DefaultAllocator(), types, rest.rows.size());
    read_batch(rest.take_batch(), types.size(), rows);
    // Copied here, as the sanitizers do not see what libduckdb reads.
    std::string copies;
    for (idx_t row = 0; row < rows.size(); ++row) {
      const string_t& text = FlatVector::GetData<string_t>(rows.data[1])[row];
      copies.append(text.GetData(), text.GetSize());
      copies += std::to_string(FlatVector::GetData<std::int64_t>(rows.data[0])[row]);
    }
  }
}

std::vector<Bytes> sound_messages() {
  const RunStage stage{.plan = Bytes(9, 1), .filters = {{}}, .spec = {.keys = {{}}}, .settle = {{.words = {{}}}}};
  return {encode_message(Command{.changes = {.shared = {"LOAD json"}, .own = {{.name = "threads"}}}, .work = stage}),
          encode_message(Command{.work = FillFilters{.requests = {{}}}}),
          encode_message(Done{.failure = {{.message = "cause"}}, .joins = {{.matches = {{}}}}, .filters = {{}}}),
          encode_message(Fetch{.takes = {{}, {}}})};
}

void use_message(const Bytes& input) {
  const Bytes again = encode_message(decode_message(input));
  if (again.size() != input.size()) {
    throw std::logic_error("A message changed its size");
  }
}

Bytes sound_reply() {
  Bytes message(16, 0);
  append_reply({.reader = 1, .next_cursor = 2, .first_ids = {3, 4}, .error = "cause"}, message);
  return message;
}

void use_reply(const Bytes& input) {
  Bytes message = input;
  static_cast<void>(take_reply(message));
}

adapt::Summary full_summary() {
  adapt::KeyBounds bounds{.columns = {{}}};
  adapt::CountMin sketch;
  adapt::SpaceSaving heavy;
  for (std::uint64_t key = 1; key < 4; ++key) {
    bounds.columns[0].add(static_cast<std::int64_t>(key));
    sketch.add(key, 100);
    heavy.add(key, 100);
    heavy.set_label(key, "key");
  }
  return {.payloads = {adapt::Sizes{}, bounds, adapt::BloomFilters{{{1, 2}}}, heavy, adapt::BucketRows{}, sketch}};
}

// Inputs lack the checksum, which would stop every mutation at the door. The same goes for manifests.
std::vector<Bytes> sound_summaries() {
  std::vector<Bytes> inputs;
  for (const adapt::Payload& payload : full_summary().payloads) {
    Bytes& bytes = inputs.emplace_back(adapt::encode({.payloads = {payload}}));
    bytes.resize(bytes.size() - sizeof(std::uint64_t));
  }
  return inputs;
}

void use_summary(const Bytes& input) {
  static const adapt::Summary other = full_summary();
  Bytes message = input;
  for (const std::uint8_t byte : wire::encode(XXH3_64bits(input.data(), input.size()))) {
    message.push_back(byte);
  }
  adapt::Summary summary = adapt::decode_summary(message);
  if (const auto* heavy = summary.find<adapt::SpaceSaving>()) {
    for (const auto& entry : heavy->entries()) {
      message.resize(heavy->label(entry).size());
    }
  }
  summary.fold(adapt::Summary(summary));
  summary.fold(other);
}

Bytes sound_manifest() {
  const std::string id(16, 'a');
  std::string text = encode_manifest({.table_id = id,
                                      .definition = {.columns = {{.name = "k", .type = "BIGINT", .comment = "c"}},
                                                     .key_columns = {"k"},
                                                     .unique_keys = {{.columns = {"k"}}}},
                                      .files = {{.name = data_file_prefix(id) + "0.parquet", .bucket = 63}}});
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  const std::size_t checksum = text.find("\"checksum\"");
  text.erase(checksum, text.find(',', checksum) + 1 - checksum);
  return {text.begin(), text.end()};
}

void use_manifest(const Bytes& input) {
  std::array<char, 32> checksum{};
  static_cast<void>(std::snprintf(checksum.data(), checksum.size(), R"("checksum":"%016)" PRIx64 "\",",
                                  XXH3_64bits(input.data(), input.size())));
  std::string text(input.begin(), input.end());
  if (text.starts_with('{')) {
    text.insert(1, checksum.data());
  }
  static_cast<void>(decode_manifest(text, "manifest"));
}

}  // namespace

const std::vector<Decoder>& decoders() {
  static const std::vector<Decoder> all{{"block", accepts<DecodeError, use_block>, {sound_block()}},
                                        {"nested", accepts<DecodeError, use_nested>, {sound_nested()}},
                                        {"message", accepts<DecodeError, use_message>, sound_messages()},
                                        {"reply", accepts<DecodeError, use_reply>, {sound_reply()}},
                                        {"summary", accepts<DecodeError, use_summary>, sound_summaries()},
                                        {"manifest", accepts<IoError, use_manifest>, {sound_manifest()}},
                                        page_decoder(),
                                        snappy_decoder(),
                                        client_decoder(),
                                        copy_decoder()};
  return all;
}

}  // namespace merganser::testing
