#include "fetch/git.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "http/url.hpp"
#include "os/process.hpp"

namespace cupack::fetch {
namespace {

/// A bare repository of our own. The user's settings still apply, for proxies and credentials.
class Repository {
public:
  Repository(base::Path folder, bool has_sha256_names) : folder_(std::move(folder)) {
    if (!base::find_program("git")) {
      throw base::failure("git is not installed",
                          "install it, or name a checkout with --external NAME=DIR");
    }
    require({"init", "--quiet", "--bare",
             "--template=", has_sha256_names ? "--object-format=sha256" : "--object-format=sha1"});
    // These outrank the commit's own attributes, and the user's.
    base::write_file(folder_ / "info/attributes",
                     "* -export-ignore -export-subst -filter -text -eol -ident "
                     "-working-tree-encoding\n");
  }

  os::Outcome git(const base::Strings& arguments) const {
    os::Invocation invocation{.arguments = {"git", "--git-dir", folder_, "--no-replace-objects"},
                              .folder = folder_.parent_path(),
                              .environment = environment()};
    for (const char* setting : {"core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0",
                                "maintenance.auto=false", "fetch.recurseSubmodules=false"}) {
      base::append(invocation.arguments, {"-c", setting});
    }
    base::append(invocation.arguments, arguments);
    return os::run(invocation);
  }

  void require(const base::Strings& arguments) const {
    if (const auto outcome = git(arguments); !outcome.ok()) {
      throw base::failure(fmt::format("git {} {}: {}", arguments.front(), outcome.ending(),
                                      base::printable(base::trim(outcome.err))));
    }
  }

  /// "commit", "tag" and so on; empty if there is no such object.
  std::string type_of(const std::string& object) const {
    return std::string(base::trim(git({"cat-file", "-t", object}).out));
  }

private:
  static os::EnvironmentChanges environment() {
    const auto timeout = http::HttpOptions().overridden_by_environment().timeout;
    os::EnvironmentChanges changes{{"GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file"},
                                   {"GIT_HTTP_LOW_SPEED_LIMIT", "1000"},
                                   {"GIT_HTTP_LOW_SPEED_TIME", std::to_string(timeout.count())},
                                   // A question on the terminal would wait unseen for ever.
                                   {"GIT_TERMINAL_PROMPT", "0"},
                                   {"SSH_ASKPASS_REQUIRE", "force"},
                                   {"SSH_ASKPASS", base::variable("SSH_ASKPASS").value_or("false")},
                                   {"LC_ALL", "C"}};
    // A build that one of git's hooks started has these for the user's own repository.
    for (const char* name : {"GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE",
                             "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                             "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE"}) {
      changes[name] = std::nullopt;
    }
    return changes;
  }

  base::Path folder_;
};

/// To git, "host:path" is an address, unless a slash comes before the colon.
bool is_local_repository(const std::string& address) {
  const auto scheme = http::scheme_of(address);
  return scheme ? scheme == "file" : address.find(':') >= address.find('/');
}

void fetch_commit(const Repository& repository, const std::string& address,
                  const std::string& commit) {
  const base::Strings fetch{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"};
  auto one = fetch;
  base::append(one, {"--depth=1", "--", address, commit});
  if (repository.git(one).ok()) {
    return;
  }
  // Some servers give no single commit. This is also the second try after a broken connection.
  auto all = fetch;
  base::append(all, {"--", address, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"});
  if (const auto outcome = repository.git(all); !outcome.ok()) {
    const auto shown = http::without_secrets(address);
    const auto said = base::replace_all(outcome.err, address, shown);
    const auto lines = base::lines(base::trim(said));
    throw base::failure(
        fmt::format("cannot fetch {}: {}", base::quote(shown),
                    lines.empty() ? "git " + outcome.ending() : base::printable(lines.front())),
        "check the address and the network, and that git can fetch it without asking anything");
  }
}

} // namespace

base::Path export_commit(const recipe::GitOrigin& origin, const base::Path& root,
                         const base::Path& scratch, const Downloader& downloader) {
  auto address = origin.repository;
  if (!is_local_repository(address)) {
    downloader.require_network(address);
  } else if (!http::scheme_of(address)) {
    address = root / address;
  }
  const auto shown = base::quote(http::without_secrets(address));
  const Repository repository(scratch / "repository", origin.commit.size() == 64);
  downloader.reporter().note(fmt::format("fetching {} of {}", origin.commit.substr(0, 12), shown));
  fetch_commit(repository, address, origin.commit);
  const auto type = repository.type_of(origin.commit);
  if (type.empty()) {
    throw base::failure(fmt::format("{} has no commit {}", shown, origin.commit),
                        "if a tag was moved or a branch rewritten, look at what changed before you "
                        "put the new commit in 'rev'");
  }
  if (type != "commit") {
    const auto peeled = repository.git({"rev-parse", "--verify", origin.commit + "^{commit}"});
    throw base::usage_error(fmt::format("'rev' names a {} of {}, not a commit", type, shown),
                            peeled.ok() ? fmt::format("write {}", base::trim(peeled.out))
                                        : "'git rev-parse HEAD' prints a checkout's commit");
  }
  const base::Path file = scratch / "commit.tar";
  repository.require({"archive", "--format=tar", "--output", file, origin.commit});
  return file;
}

} // namespace cupack::fetch
