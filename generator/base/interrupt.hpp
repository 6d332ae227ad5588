#pragma once

#include <chrono>

// An interruption unwinds as an Error, so that destructors remove half-made files and children.
namespace cupack::base {

/// Makes SIGINT, SIGTERM and SIGHUP interrupt the work, and ignores SIGPIPE. For main() alone.
void catch_interrupts();
bool interrupted();
/// Long loops call this.
void throw_if_interrupted();
/// Becomes readable, and stays so, on an interruption; -1 before catch_interrupts().
int interrupt_descriptor();
/// Throws as soon as the work is interrupted.
void sleep_for(std::chrono::milliseconds time);

} // namespace cupack::base
