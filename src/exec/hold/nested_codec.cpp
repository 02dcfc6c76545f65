#include "exec/hold/nested_codec.h"

namespace merganser {
namespace {

using duckdb::ArrayType;
using duckdb::ArrayVector;
using duckdb::list_entry_t;
using duckdb::ListVector;

void put(Bytes& out, const void* data, std::size_t size) {
  const std::size_t at = out.size();
  out.resize(at + size);
  if (size != 0) {
    std::memcpy(out.data() + at, data, size);
  }
}

void put_length(Bytes& out, std::uint32_t length) { put(out, &length, sizeof length); }

const std::uint8_t* take(ByteSpan& in, std::size_t size) {
  if (size > in.size()) {
    throw DecodeError("A nested value is cut short");
  }
  const std::uint8_t* start = in.data();
  in = in.subspan(size);
  return start;
}

// Every item takes at least one byte, so a length that exceeds the remaining bytes must be wrong.
std::uint32_t take_length(ByteSpan& in) {
  const auto length = load<std::uint32_t>(take(in, sizeof(std::uint32_t)));
  if (length > in.size()) {
    throw DecodeError("A nested value is cut short");
  }
  return length;
}

void decode(ByteSpan& in, Vector& column, idx_t row) {
  if (*take(in, 1) == 0) {
    return FlatVector::SetNull(column, row, true);
  }
  const PhysicalType stored = column.GetType().InternalType();
  if (stored == PhysicalType::STRUCT) {
    for (auto& field : duckdb::StructVector::GetEntries(column)) {
      decode(in, *field, row);
    }
  } else if (stored == PhysicalType::LIST) {
    const list_entry_t list(ListVector::GetListSize(column), take_length(in));
    ListVector::Reserve(column, list.offset + list.length);
    ListVector::SetListSize(column, list.offset + list.length);
    FlatVector::GetData<list_entry_t>(column)[row] = list;
    for (idx_t i = 0; i < list.length; ++i) {
      decode(in, ListVector::GetEntry(column), list.offset + i);
    }
  } else if (stored == PhysicalType::ARRAY) {
    const idx_t size = ArrayType::GetSize(column.GetType());
    for (idx_t i = 0; i < size; ++i) {
      decode(in, ArrayVector::GetEntry(column), (row * size) + i);
    }
  } else if (stored == PhysicalType::VARCHAR) {
    const std::uint32_t length = take_length(in);
    FlatVector::GetData<string_t>(column)[row] =
        duckdb::StringVector::AddStringOrBlob(column, reinterpret_cast<const char*>(take(in, length)), length);
  } else {
    const idx_t width = duckdb::GetTypeIdSize(stored);
    std::memcpy(FlatVector::GetData(column) + (row * width), take(in, width), width);
  }
}

}  // namespace

void encode_nested(const duckdb::RecursiveUnifiedVectorFormat& column, idx_t row, Bytes& out) {
  const idx_t at = column.unified.sel->get_index(row);
  const bool valid = column.unified.validity.RowIsValid(at);
  out.push_back(valid ? 1 : 0);
  if (!valid) {
    return;
  }
  const PhysicalType stored = column.logical_type.InternalType();
  if (stored == PhysicalType::STRUCT) {
    // A sliced struct has already sliced its fields, so they are indexed by `row` and not by `at`.
    for (const auto& field : column.children) {
      encode_nested(field, row, out);
    }
  } else if (stored == PhysicalType::LIST) {
    const list_entry_t list = UnifiedVectorFormat::GetData<list_entry_t>(column.unified)[at];
    put_length(out, list.length);
    for (idx_t i = 0; i < list.length; ++i) {
      encode_nested(column.children[0], list.offset + i, out);
    }
  } else if (stored == PhysicalType::ARRAY) {
    const idx_t size = ArrayType::GetSize(column.logical_type);
    for (idx_t i = 0; i < size; ++i) {
      encode_nested(column.children[0], (at * size) + i, out);
    }
  } else if (stored == PhysicalType::VARCHAR) {
    const string_t& text = UnifiedVectorFormat::GetData<string_t>(column.unified)[at];
    put_length(out, text.GetSize());
    put(out, text.GetData(), text.GetSize());
  } else {
    const idx_t width = duckdb::GetTypeIdSize(stored);
    put(out, column.unified.data + (at * width), width);
  }
}

void decode_nested(ByteSpan bytes, Vector& column, idx_t row) {
  decode(bytes, column, row);
  if (!bytes.empty()) {
    throw DecodeError("A nested value has bytes after its end");
  }
}

}  // namespace merganser
