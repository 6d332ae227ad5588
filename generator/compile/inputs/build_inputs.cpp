#include "compile/inputs/build_inputs.hpp"

#include "base/format.hpp"
#include "compile/inputs/field_count.hpp"

#include <algorithm>
#include <array>

namespace cupack::compile {
namespace {

constexpr std::string_view toolchain_label = "toolchain=";

/// "--strip", "--engine nvcc", "CPATH=include".
std::string spell(const Setting& setting) {
  if (setting.value.empty()) {
    return setting.name;
  }
  return setting.name + (setting.name.starts_with("--") ? ' ' : '=') + setting.value;
}

base::Strings key_from(const BuildInputs& inputs, Setting::Reach least) {
  base::Strings words;
  if (inputs.toolchain) {
    words.push_back(std::string(toolchain_label) + inputs.toolchain->identity.hex());
  }
  for (const auto& setting : inputs.settings) {
    if (setting.reach >= least) {
      words.push_back(spell(setting));
    }
  }
  return words;
}

} // namespace

package::InputsLock::Module ModuleInputs::locked() const {
  const auto with_link_words = [&](base::Strings words) {
    if (rdc) {
      words.emplace_back("-rdc=true");
    }
    for (const auto& library : links) {
      words.push_back("-l" + library);
    }
    return words;
  };
  return {kind, sources, with_link_words(flags),
          recipe_flags ? std::optional(with_link_words(*recipe_flags)) : std::nullopt};
}

base::Strings BuildInputs::compiler_key() const {
  return key_from(*this, Setting::Reach::compilers);
}

base::Strings BuildInputs::linker_key() const { return key_from(*this, Setting::Reach::linker); }

base::Strings BuildInputs::search_key() const {
  base::Strings words;
  for (const auto& setting : settings) {
    if (setting.reach == Setting::Reach::host_compiler) {
      words.push_back(spell(setting));
    }
  }
  return words;
}

package::InputsLock BuildInputs::lock() const {
  package::InputsLock lock{.revision = 2, .toolchain = toolchain, .targets = targets};
  for (const auto& setting : settings) {
    if (setting.lock_key) {
      lock.settings[*setting.lock_key] = setting.value.empty() ? "true" : setting.value;
    }
  }
  for (const auto& [name, module] : modules) {
    lock.modules[name] = module.locked();
  }
  return lock;
}

base::Checksum BuildInputs::fingerprint() const {
  std::string text;
  const auto put = [&](const base::Strings& fields) {
    text += std::to_string(fields.size());
    for (const auto& field : fields) {
      text.append(1, '\0').append(field);
    }
    text += '\0';
  };
  put({toolchain ? toolchain->identity.hex() : "", target::list(targets)});
  for (const auto& setting : settings) {
    put({setting.name, setting.value});
  }
  for (const auto& [name, module] : modules) {
    const auto fields = std::to_array<base::Strings>({{module.kind},
                                                      module.sources,
                                                      module.flags,
                                                      module.recipe_flags.value_or(module.flags),
                                                      {module.rdc ? "rdc" : ""},
                                                      module.links,
                                                      target::names(module.targets),
                                                      {module.skipped.value_or("")}});
    static_assert(std::tuple_size_v<decltype(fields)> == field_count<ModuleInputs>(),
                  "each field of ModuleInputs needs a place here");
    put({name});
    std::for_each(fields.begin(), fields.end(), put);
  }
  return base::Checksum::of(text);
}

base::Strings BuildInputs::explanation(const std::string& module) const {
  auto words = modules.at(module).flags;
  for (const auto& setting : settings) {
    if (setting.reach == Setting::Reach::commands) {
      words.push_back(spell(setting));
    }
  }
  return words;
}

std::optional<std::string> describe_change(const base::Strings& before, const base::Strings& now) {
  if (before == now) {
    return std::nullopt;
  }
  base::Strings changes;
  bool toolchain_changed = false;
  const auto list = [&](const base::Strings& these, const base::Strings& others, const char* verb) {
    for (const auto& word : these) {
      if (!base::contains(others, word)) {
        changes.push_back(fmt::format("{} was {}", base::quote(word), verb));
        toolchain_changed = toolchain_changed || word.starts_with(toolchain_label);
      }
    }
  };
  list(now, before, "added");
  list(before, now, "removed");
  if (toolchain_changed) {
    return "the toolchain changed";
  }
  return changes.empty() ? "the flags changed their order" : base::join(changes, ", ");
}

} // namespace cupack::compile
