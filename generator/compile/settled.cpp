#include "compile/settled.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"

namespace cupack::compile {
namespace {

using base::Json;

std::string describe_request(const Project& project, const Options& options) {
  std::string text;
  const auto put = [&](std::string_view field) { text.append(field).append(1, '\0'); };
  const auto put_all = [&](const base::Strings& fields) {
    put(std::to_string(fields.size()));
    for (const auto& field : fields) {
      put(field);
    }
  };
  const auto& recipe = project.recipe;
  put_all({base::Stamp::of("/proc/self/exe").text(), std::filesystem::current_path(), recipe.root,
           options.flat.value_or(""), options.variant.value_or(""), options.libdir,
           fmt::format("{} {} {} {}", options.strip, options.strict, options.share_ptx,
                       options.engine == EngineKind::nvcc),
           project.targets.chosen_by, target::list(project.targets.targets)});
  for (const auto& [path, checksum] : recipe.files_read) {
    put_all({path, checksum.hex()});
  }
  for (const auto& folder : recipe.folders_listed) {
    put(folder.native());
  }
  for (const auto* copies : {&recipe.headers, &recipe.licenses}) {
    for (const auto& copy : *copies) {
      put(copy.source);
    }
  }
  for (const auto& [name, on] : project.features) {
    put(on ? name : "");
  }
  for (const auto& item : project.items) {
    put_all({item.name(), item.skipped.value_or("")});
    put_all(item.module->sources);
    put_all(item.flags.summary());
  }
  for (const auto& name : variables_read(project, options)) {
    put_all({name, base::variable(name).value_or("")});
  }
  if (project.toolchain) {
    put(project.toolchain->facts.identity.view());
    for (const auto& file : project.toolchain->files()) {
      put_all({file, base::Stamp::of(file).text()});
    }
  }
  return base::Checksum::of(text).hex();
}

/// The next NUL-terminated field.
std::string_view take(std::string_view& text) {
  const auto field = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

} // namespace

void Recorder::warning(std::string_view message) {
  next_.warning(message);
  const std::lock_guard lock(mutex_);
  messages_.push(Json::object({{"warning", message}}));
}

void Recorder::verbatim(std::string_view text) {
  next_.verbatim(text);
  const std::lock_guard lock(mutex_);
  messages_.push(Json::object({{"verbatim", text}}));
}

Settled::Settled(const Project& project, const Options& options, const base::Memo& memo)
    : memo_(memo), tree_(options.tree), request_(describe_request(project, options)) {}

std::optional<Json> Settled::recall(base::Reporter& reporter) const {
  const auto note = memo_.recall("trees", tree_);
  std::string_view rest = note ? *note : std::string_view();
  if (take(rest) != request_) {
    return std::nullopt;
  }
  const auto receipt = take(rest);
  const auto messages = take(rest);
  while (!rest.empty()) {
    const char* path = take(rest).data();
    if (base::Stamp::of(path).text() != take(rest)) {
      return std::nullopt;
    }
  }
  const Json replay = Json::parse(messages);
  for (const auto& message : replay.items()) {
    if (const auto* text = message.find("verbatim")) {
      reporter.verbatim(text->string());
    } else {
      reporter.warning(message.at("warning").string());
    }
  }
  return Json::parse(receipt);
}

void Settled::remember(const Json& receipt, const Json& messages, const FileIndex& index,
                       const std::vector<base::Path>& outputs) const {
  std::string note;
  const auto put = [&](std::string_view field) { note.append(field).append(1, '\0'); };
  put(request_);
  put(receipt.dump());
  put(messages.dump());
  for (const auto* file : index.files()) {
    put(file->path());
    put(file->stamp().text());
  }
  for (const auto& path : outputs) {
    put(path.native());
    put(base::Stamp::settled(path).text());
  }
  memo_.remember("trees", tree_, note);
}

} // namespace cupack::compile
