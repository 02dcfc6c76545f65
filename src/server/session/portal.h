// A statement with values for its parameters. It starts when its rows are first needed, and may stop between rows.
#pragma once

#include "server/session/prepared.h"

namespace merganser::server {

struct Portal {
  std::shared_ptr<Prepared> statement;
  ParameterBytes values{};
  Formats value_formats{};
  Formats result_formats{};
  bool outlives_transaction = false;

  std::shared_ptr<RowFeed> feed{};
  std::vector<Field> fields{};
  bool has_completed = false;

  // Does nothing the second time.
  void start(Backend& backend);
  // Returns how many it sent.
  std::uint64_t send_rows(std::uint64_t most_rows, const Formats& formats, Backend& backend, Channel& channel) const;
};

// Sends NoData if there are no fields.
void send_description(const std::vector<Field>& fields, const Formats& formats, Channel& channel);

}  // namespace merganser::server
