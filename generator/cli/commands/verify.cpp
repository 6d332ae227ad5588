#include "base/format.hpp"
#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "cli/options/package_options.hpp"
#include "cli/options/trust_options.hpp"
#include "cli/summary.hpp"
#include "install/selection.hpp"
#include "package/layout.hpp"

namespace cupack::cli {
namespace {

int verify_once(const Arguments& arguments, Console& console) {
  const auto targets = wanted_targets(arguments);
  // What is published is in question, so no earlier download may answer for it.
  const auto source = only_source(
      expected_sources(arguments, required_trust(arguments), console, release::Downloads::fresh));
  const auto parts = source.verify();
  if (targets) {
    // One target's archive can answer this without the common one.
    auto available = parts;
    available.emplace(package::common_part);
    install::select_parts(source.manifest(), available, {.targets = targets});
    install::note_modules_without_code(source.manifest(), parts, *targets, console);
  }
  const auto& head = source.head();
  if (arguments.has("--json")) {
    console.print_json(package_json(head, parts));
    return 0;
  }
  console.print(fmt::format("{} (abi {}) is whole, and {}", head.manifest.stem(), head.manifest.abi,
                            head.signer      ? "signed by key " + head.signer->id.text()
                            : head.signature ? "its signature was not checked"
                                             : "not signed"));
  console.print("parts: " + list_parts(parts));
  if (const auto absent = absent_parts(head.manifest, parts); !absent.empty()) {
    console.print("not here: " + list_parts(absent));
  }
  return 0;
}

int run_verify(const Arguments& arguments, Console& console) {
  return package::again_if_replaced([&] { return verify_once(arguments, console); });
}

} // namespace

Command verify_command() {
  return {.name = "verify",
          .summary = "Check that a package is authentic and whole",
          .description = "Checks the manifest's signature and every file, and says which parts are "
                         "there. The exit code is 3 for a package that is not authentic or is "
                         "damaged, and 1 if --targets is not covered.",
          .options = {packages_option(), pubkey_option(), allow_unsigned_option(), expect_option(),
                      wanted_targets_option("Also require code that runs on these targets"),
                      json_option()},
          .run = run_verify};
}

} // namespace cupack::cli
