#pragma once

#include "cli/manual/topic.hpp"

// The command table, written out for people and for shells.
namespace cupack::cli::manual {

/// A page for section 1, in roff.
std::string man_page(const Topic& topic);
/// docs/commands.md
std::string markdown_reference(const Topics& topics);

std::string bash_completion(const Topics& topics);
std::string fish_completion(const Topics& topics);
std::string zsh_completion(const Topics& topics);

} // namespace cupack::cli::manual
