#pragma once

#include "base/text.hpp"

// How nvcc divides text into words and items. It is not the shell's way, and differs between an
// options file and a variable. Text that nvcc would refuse for its shell quoting, such as
// '-DX=a b', is read as a shell reads it.
namespace cupack::toolchain {

/// A comma divides, unless it is quoted or follows a backslash. Quotes stay.
base::Strings split_list(std::string_view text);

/// Double quotes group and vanish, a backslash escapes, and a single quote is an ordinary
/// character.
base::Strings words_of_options_file(std::string_view text);

/// For NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS, where a define keeps its quotes.
base::Strings words_of_variable(std::string_view text);

/// Whether the word after this one goes to another tool, as after -Xptxas.
bool takes_words_for_a_tool(std::string_view word);

} // namespace cupack::toolchain
