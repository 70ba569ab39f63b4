#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "core/support/ranges.hpp"
#include "core/support/text.hpp"
#include "harness/process.hpp"

namespace gpuwhy::testing {
namespace {

/// The table of docs/architecture.md: each row is "| `folder/` | its job | what it may include |".
std::map<std::string, Strings> documented_layers() {
  std::map<std::string, Strings> layers;
  const std::string page = source_text("docs/architecture.md");
  for (const auto line : split(page, "\n")) {
    const auto cells = tokens(line, "|");
    if (cells.size() != 3 || !trim(cells[0]).ends_with("/`")) continue;
    const std::string folder(tokens(cells[0], " `").front());
    layers[folder] = {folder, "core/support/"};
    for (const auto allowed : tokens(cells[2], " ,`")) layers[folder].emplace_back(allowed);
  }
  return layers;
}

/// By each source's path below src/, the rest of each line that starts so.
std::multimap<std::string, std::string> lines_after(std::string_view start) {
  std::multimap<std::string, std::string> found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path("src"))) {
    const std::string path = entry.path().lexically_relative(source_path("src"));
    const std::string text = entry.is_regular_file() ? source_text("src/" + path) : "";
    for (const auto line : split(text, "\n")) {
      if (line.starts_with(start)) found.emplace(path, line.substr(start.size()));
    }
  }
  EXPECT_GT(found.size(), 10U);
  return found;
}

std::multimap<std::string, std::string> all_includes() {
  auto found = lines_after("#include ");
  EXPECT_GT(found.size(), 100U);
  return found;
}

TEST(Layers, IncludeOnlyWhatTheArchitecturePageAllows) {
  const auto layers = documented_layers();
  for (const auto& entry : all_includes()) {
    const Strings* allowed = nullptr;
    for (const auto& [folder, folders] : layers) allowed = entry.first.starts_with(folder) ? &folders : allowed;
    ASSERT_NE(allowed, nullptr) << entry.first;
    const auto permits = [&](const std::string& folder) { return entry.second.starts_with('"' + folder); };
    EXPECT_TRUE(entry.second.starts_with('<') || any_where(*allowed, permits)) << entry.first << ": " << entry.second;
  }
}

TEST(Layers, CoreUsesNoSystemHeaderFileOrThread) {
  for (const auto& [path, header] : all_includes()) {
    if (!path.starts_with("core/") || !header.starts_with('<')) continue;
    const bool is_library = header.starts_with("<toml++/") || header.starts_with("<fmt/") ||
                            is_one_of(header, {"<cxxabi.h>", "<re2/re2.h>"});
    const bool is_systems = header.ends_with(".h>") && !is_library;
    EXPECT_FALSE(is_systems || is_one_of(header, {"<thread>", "<future>", "<fstream>", "<iostream>", "<cstdio>"}))
        << path << ": " << header;
  }
}

// Each layer is compiled apart, so no compiler sees both, and the linker gives one type the other's destructor.
TEST(Layers, NoTwoHeadersDefineTheSameType) {
  std::map<std::string, std::string> homes;
  for (const char* keyword : {"struct ", "class ", "enum class "}) {
    for (const auto& [path, rest] : lines_after(keyword)) {
      // The tracer and the kernels are programs of their own.
      if (!path.ends_with(".hpp") || path.starts_with("live/tracer/") || !contains(rest, "{") || contains(rest, "<"))
        continue;
      EXPECT_EQ(homes.emplace(tokens(rest).front(), path).first->second, path) << rest;
    }
  }
}

}  // namespace
}  // namespace gpuwhy::testing
