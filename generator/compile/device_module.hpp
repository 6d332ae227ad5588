#pragma once

#include "compile/linking.hpp"

namespace cupack::compile {

/// Under --share-ptx: lets one module's plain targets find the oldest among them whose preprocessed
/// text is the same. Each waits for the older ones, so they must be started oldest first.
class PtxSharing {
public:
  explicit PtxSharing(const target::Targets& targets);

  /// Whether a target takes part.
  static bool shares(const target::Target& target);

  /// Tells the others this target's text, and returns the target whose PTX to use.
  target::Target leader(const target::Target& target, const std::optional<Sha256>& text);
  void wait_for(const target::Target& leader);
  /// Must be called for every target, however its work ended.
  void finish(const target::Target& target);

private:
  struct Progress {
    bool told = false;
    bool finished = false;
    std::optional<Sha256> text{};
  };

  void wait_until(const bool& flag, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<target::Target, Progress> targets_;
};

struct BuiltImage {
  std::string bytes{};
  std::optional<target::Target> ptx_from{};
};

/// One image of a fatbin, ptx or relocatable module. `sharing` may be null.
BuiltImage build_image(Engine& engine, const Project& project, const Item& item,
                       const target::Target& target, PtxSharing* sharing, const Owner& owner,
                       Story& story);

} // namespace cupack::compile
