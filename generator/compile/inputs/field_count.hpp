#pragma once

#include <cstddef>

namespace cupack::compile {

/// Converts to any type. It is never made, only tried as an initialiser.
struct AnyField {
  template <class T>
  operator T() const; // NOLINT(google-explicit-constructor)
};

/// How many fields a plain struct has. With it, a list that must have a row for each field stops
/// compiling when one is added.
template <class Struct, class... Tried>
constexpr std::size_t field_count() {
  if constexpr (requires { Struct{Tried()..., AnyField()}; }) {
    return field_count<Struct, Tried..., AnyField>();
  } else {
    return sizeof...(Tried);
  }
}

} // namespace cupack::compile
