// From DuckDB's errors to the public classes.
#pragma once

#include <string_view>

namespace merganser {

// Call inside a catch block. Throws the public class for the exception being handled, with a message
// that shows no secret of `statement`.
[[noreturn]] void rethrow_as_public_error(std::string_view statement = {});

}  // namespace merganser
