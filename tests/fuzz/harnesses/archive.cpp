#include "archive/unpack.hpp"
#include "base/text.hpp"
#include "fuzz/harness.hpp"

namespace cupack::fuzz {

void unpack(std::string_view input) {
  namespace fs = std::filesystem;
  const base::TempFolder scratch;
  const auto folder = fs::canonical(scratch.path());
  base::write_file(folder / "archive", input);
  const auto top =
      archive::unpack(folder / "archive", folder / "out",
                      {.strip_top_folder = true, .max_entries = 50, .max_bytes = 99'999});
  require(base::list_folder(folder) == base::Strings{"archive", "out"}, "nothing lies beside it");
  for (const auto& entry : fs::recursive_directory_iterator(top)) {
    std::error_code leads_nowhere;
    const auto real = fs::canonical(entry.path(), leads_nowhere);
    require(leads_nowhere || (real / "").string().starts_with((top / "").string()),
            "every link stays inside");
  }
}

} // namespace cupack::fuzz
