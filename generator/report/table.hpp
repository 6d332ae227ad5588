#pragma once

#include "base/text.hpp"

namespace cupack::report {

/// Columns of plain text. Control characters in a cell are made printable.
class Table {
public:
  /// The first `left_aligned` columns hold words, and the others numbers.
  Table(base::Strings headings, std::size_t left_aligned);

  void add(base::Strings cells);
  /// A line that runs across the columns without widening them.
  void add_line(std::string text) { add({std::move(text)}); }
  std::string text() const;

private:
  std::vector<base::Strings> rows_;
  std::size_t left_aligned_;
};

} // namespace cupack::report
