#pragma once

#include "compile/receipt.hpp"
#include "compile/unit.hpp"
#include "compile/watched.hpp"
#include "tree/writer.hpp"

namespace cupack::compile {

/// Gathers a build's results into a package: its files, manifest, lock and the receipt's rows.
/// Thread-safe until finish().
class Assembly {
public:
  Assembly(const Project& project, const Options& options, FileIndex& index,
           base::Reporter& reporter);

  /// Headers, licences and prebuilt modules.
  void add_copies();
  void add_image(const Item& item, const target::Target& target, std::string_view bytes,
                 const std::optional<target::Target>& ptx_from, const Story& story);
  void add_library(const Item& item, std::string_view bytes, const Story& story);
  /// A row for each of `targets` that has no file.
  void add_rows(const Item& item, const target::Targets& targets, Status status,
                const std::string& reason, const Story& story);

  /// Leaves an optional module out of the package.
  void drop(const Item& item, const base::Error& why);
  bool is_dropped(const Item& item);
  /// Whether a module failed to compile, which the next build must try again.
  bool dropped_a_compiled_module() const;

  /// Sorted.
  std::vector<Row> take_rows();
  /// Adds what the steps read to the lock and to the watched files.
  void add_inputs(StepCache& cache);
  const package::InputsLock& lock() const { return lock_; }
  const Watched& watched() const { return watched_; }
  /// Writes the tree.
  package::Manifest finish();

private:
  struct Entry {
    package::Module module{};
    base::Strings files{};
    std::set<Sha256> conditions{};
    std::optional<package::Host> host{};
  };

  void add_prebuilt(const Item& item);

  void keep_image(const Item& item, package::ModuleKind kind, package::Image image,
                  std::string_view bytes, Row row);
  void keep_library(const Item& item, std::string_view bytes, Row row);
  Row row_for(const Item& item, const Story& story);
  void add_file(const std::string& path, std::string_view part, std::string_view bytes,
                bool executable = false);

  const Project& project_;
  const Options& options_;
  FileIndex& index_;
  base::Reporter& reporter_;
  std::optional<tree::TreeWriter> tree_;

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::set<const Item*> dropped_;
  std::vector<Row> rows_;
  package::InputsLock lock_;
  Watched watched_;
};

} // namespace cupack::compile
