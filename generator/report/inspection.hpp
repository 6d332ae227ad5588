#pragma once

#include "report/findings.hpp"

namespace cupack::report {

/// What `inspect` shows. It describes the whole package, whichever parts are at hand.
struct Inspection {
  Inspection(const package::Manifest& manifest, const std::set<std::string>& present_parts);

  /// "llm-kernels-1.2.0".
  std::string title() const { return manifest.stem(); }
  /// "abi 3, CUDA 13.0.88: 7 modules, 12 kernels, 140.2 kB".
  std::string summary() const;
  /// Lines that say what the manifest names but is not here; often none.
  base::Strings absence_lines() const;

  const package::Manifest& manifest;
  base::Strings missing_parts;
  std::vector<Finding> findings;
};

std::string to_text(const Inspection& inspection);
base::Json to_json(const Inspection& inspection);
/// One page that loads nothing else.
std::string to_html(const Inspection& inspection);

} // namespace cupack::report
