// Ctrl-C, as a flag. It also makes a blocked read or write on the main thread return.
// After a second Ctrl-C the program ends within a second, unless the interrupt has been dealt with and forgotten.
#pragma once

namespace merganser::shell {

void catch_interrupts();
[[nodiscard]] bool interrupted();
void forget_interrupt();
// Throws InterruptedError.
void throw_if_interrupted();

}  // namespace merganser::shell
