#pragma once

#include <string_view>

namespace cupack::compile {

/// How nvcc quotes a word when it pastes it into a command.
enum class Quoting { none, double_quotes };

/// nvcc runs its steps through a shell. Text that this shell would act on is a usage Error.
void refuse_shell_syntax(std::string_view text, Quoting quoting);

/// Whether a word comes through that shell as it is.
bool survives_shell(std::string_view word);

} // namespace cupack::compile
