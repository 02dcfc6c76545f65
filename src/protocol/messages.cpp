#include "protocol/messages.h"

namespace merganser {

Bytes encode_message(const Message& message) { return wire::encode(message); }

Message decode_message(ByteSpan bytes) { return wire::decode<Message>(bytes); }

void append_reply(const FetchReply& reply, Bytes& blocks) {
  const Bytes encoded = wire::encode(reply);
  const Bytes length = wire::encode(std::uint64_t{encoded.size()});
  blocks.insert(blocks.end(), encoded.begin(), encoded.end());
  blocks.insert(blocks.end(), length.begin(), length.end());
}

FetchReply take_reply(Bytes& message) {
  ByteSpan rest = message;
  const auto cut = [&rest](std::uint64_t size) {
    if (size > rest.size()) {
      throw DecodeError("A reply is cut short");
    }
    const ByteSpan tail = rest.last(size);
    rest = rest.first(rest.size() - size);
    return tail;
  };
  auto reply = wire::decode<FetchReply>(cut(wire::decode<std::uint64_t>(cut(sizeof(std::uint64_t)))));
  message.resize(rest.size());
  return reply;
}

}  // namespace merganser
