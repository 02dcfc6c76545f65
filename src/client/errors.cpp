#include "client/errors.h"

#include <filesystem>
#include <new>

#include "client/sql/secrets.h"
#include "duckdb/common/error_data.hpp"
#include "merganser/error.h"

namespace merganser {

void rethrow_as_public_error(std::string_view statement) {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw MemoryError("The machine is out of memory. Lower memory_limit, so that queries spill sooner.");
  } catch (const std::filesystem::filesystem_error& error) {
    throw IoError(error.what());
  } catch (const std::exception& exception) {
    const duckdb::ErrorData error(exception);
    const std::string message = without_secrets(error.Message(), statement);
    switch (error.Type()) {
      case duckdb::ExceptionType::INTERRUPT:
        throw InterruptedError("Interrupted");
      case duckdb::ExceptionType::OUT_OF_MEMORY:
        throw MemoryError(message);
      case duckdb::ExceptionType::IO:
      case duckdb::ExceptionType::HTTP:
        throw IoError(message);
      case duckdb::ExceptionType::CONNECTION:
      case duckdb::ExceptionType::NETWORK:
        throw ClusterError(message);
      default:
        throw SqlError(message);
    }
  }
}

}  // namespace merganser
