// Turns Ctrl-C into a flag. Ctrl-C also makes a blocked read or write on the main thread return. After a second Ctrl-C
// the program ends within a second, unless forget_interrupt() is called first.
#pragma once

namespace merganser::shell {

void catch_interrupts();
[[nodiscard]] bool interrupted();
void forget_interrupt();
// Throws InterruptedError.
void throw_if_interrupted();

}  // namespace merganser::shell
