#pragma once

#include "base/error.hpp"
#include "base/text.hpp"

#include <gtest/gtest.h>

namespace cupack::test {

/// Whether `work` throws an Error of that kind whose message or hint holds `words`.
template <class Work>
testing::AssertionResult refuses(Work work, base::ErrorKind kind, std::string_view words) {
  try {
    work();
  } catch (const base::Error& error) {
    const std::string text = error.message() + '\n' + error.hint();
    if (error.kind() == kind && base::contains(text, words)) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "exit " << static_cast<int>(error.kind()) << ": " << text;
  }
  return testing::AssertionFailure() << "nothing was refused";
}

} // namespace cupack::test
