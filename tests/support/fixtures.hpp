#pragma once

#include "base/files.hpp"
#include "base/reporter.hpp"
#include "base/text.hpp"

#include <cstdlib>
#include <list>
#include <mutex>
#include <optional>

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

/// Sets or unsets an environment variable, and puts the old value back when it is destroyed.
class ScopedVariable {
public:
  ScopedVariable(std::string name, const std::optional<std::string>& value)
      : name_(std::move(name)) {
    if (const char* old = std::getenv(name_.c_str())) {
      old_ = old;
    }
    apply(value);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { apply(old_); }

private:
  void apply(const std::optional<std::string>& value) const {
    if (value) {
      ::setenv(name_.c_str(), value->c_str(), 1);
    } else {
      ::unsetenv(name_.c_str());
    }
  }

  std::string name_;
  std::optional<std::string> old_;
};

/// Changes environment variables, and restores them when it goes out of scope.
class TestEnvironment {
public:
  TestEnvironment() = default;
  TestEnvironment(const TestEnvironment&) = delete;
  TestEnvironment& operator=(const TestEnvironment&) = delete;
  /// Newest first, so that a variable that was set twice ends with its original value.
  ~TestEnvironment() {
    while (!changes_.empty()) {
      changes_.pop_back();
    }
  }

  void set(const std::string& name, const std::optional<std::string>& value) {
    changes_.emplace_back(name, value);
  }
  void unset(const base::Strings& names) {
    for (const auto& name : names) {
      set(name, std::nullopt);
    }
  }

private:
  std::list<ScopedVariable> changes_;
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
