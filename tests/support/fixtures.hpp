#pragma once

#include "base/files.hpp"
#include "base/reporter.hpp"
#include "base/text.hpp"

#include <cstdlib>
#include <mutex>

namespace cupack::test {

/// A temporary folder, with files named relative to it.
class TestFolder {
public:
  const base::Path& path() const { return root_; }
  base::Path operator/(std::string_view name) const { return root_ / name; }

  void write(std::string_view name, std::string_view text = "") const {
    base::write_file(root_ / name, text);
  }
  /// Writes a shell script, and returns its path.
  base::Path script(std::string_view name, const std::string& body) const {
    base::write_file(root_ / name, "#!/bin/sh\n" + body + '\n', {.mode = 0777});
    return root_ / name;
  }
  std::string read(std::string_view name) const { return base::read_file(root_ / name); }
  bool has(std::string_view name) const { return std::filesystem::exists(root_ / name); }
  base::Strings list(std::string_view name) const { return base::list_folder(root_ / name); }
  void remove(std::string_view name) const { std::filesystem::remove_all(root_ / name); }

private:
  base::TempFolder folder_;
  base::Path root_ = std::filesystem::canonical(folder_.path());
};

/// Changes environment variables, and restores them when it goes out of scope.
class TestEnvironment {
public:
  TestEnvironment() = default;
  TestEnvironment(const TestEnvironment&) = delete;
  TestEnvironment& operator=(const TestEnvironment&) = delete;
  ~TestEnvironment() {
    for (auto old = saved_.rbegin(); old != saved_.rend(); ++old) {
      apply(old->first, old->second);
    }
  }

  void set(const std::string& name, const std::optional<std::string>& value) {
    const char* old = std::getenv(name.c_str());
    saved_.emplace_back(name, old != nullptr ? std::optional<std::string>(old) : std::nullopt);
    apply(name, value);
  }
  void unset(const base::Strings& names) {
    for (const auto& name : names) {
      set(name, std::nullopt);
    }
  }

private:
  static void apply(const std::string& name, const std::optional<std::string>& value) {
    if (value) {
      ::setenv(name.c_str(), value->c_str(), 1);
    } else {
      ::unsetenv(name.c_str());
    }
  }

  std::vector<std::pair<std::string, std::optional<std::string>>> saved_;
};

/// Keeps the notes and warnings that it is given.
class RecordingReporter : public base::Reporter {
public:
  void note(std::string_view message) override {
    const std::lock_guard lock(mutex_);
    notes.emplace_back(message);
  }
  void warning(std::string_view message) override {
    const std::lock_guard lock(mutex_);
    warnings.emplace_back(message);
  }

  base::Strings notes;
  base::Strings warnings;

private:
  std::mutex mutex_;
};

} // namespace cupack::test
