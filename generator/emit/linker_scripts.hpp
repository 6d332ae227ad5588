#pragma once

#include <string>
#include <string_view>

// A linker reads an input that is no object or library as a script.
namespace cupack::emit {

/// For libNAME.so, where other packages have a symbolic link: it makes -lNAME link `soname`.
std::string script_that_links(std::string_view soname);

/// For a file that could not be made: it fails any link that uses it, and gives the reason.
std::string script_that_fails(std::string_view reason);

} // namespace cupack::emit
