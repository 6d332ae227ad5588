#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

#include <gtest/gtest.h>

namespace cupack::test {

/// A case with an empty folder of its own, and the path of a file that is not yet in it.
class Scratch : public testing::Test {
protected:
  base::Strings names() const { return base::list_folder(folder.path()); }

  base::TempFolder folder;
  base::Path file = folder.path() / "file";
};

} // namespace cupack::test
