// The build runs this on knowledge/. It checks the files, runs their tests, and writes the pack that the binary
// carries.
#include <cstdio>

#include "core/compile/check.hpp"
#include "core/compile/self_test.hpp"
#include "core/support/errors.hpp"
#include "core/support/format.hpp"
#include "core/support/text.hpp"
#include "io/knowledge_folder.hpp"
#include "io/replace_file.hpp"

namespace gpuwhy {
namespace {

/// The pack is made by the code that reads it, so here the built-in one is whichever was made last.
std::string_view& latest_pack() {
  static std::string_view pack;
  return pack;
}

int pack_folder(const std::string& folder, const std::string& output) {
  const auto files = read_knowledge_files(folder);
  const std::string plain = pack_without_index(files);
  latest_pack() = plain;
  const std::string pack = pack_with_index(files);
  latest_pack() = pack;

  const Knowledge knowledge;
  check_files(files, knowledge);
  if (const auto unused = unused_traits(knowledge); !unused.empty())
    throw InputError(": no file uses the trait " + spoken_list(unused, "or"));
  const SelfTest run = test_files(files, knowledge);
  for (const std::string& failure : run.failures) std::fprintf(stderr, "%s/%s\n", folder.c_str(), failure.c_str());
  std::printf("%zu files, %zu logs and %zu wordings: %zu failed\n", files.size(), run.logs, run.wordings,
              run.failures.size());
  if (!run.failures.empty()) return 1;
  replace_file(output, pack_with_index(files, PackFor::shipping));
  return 0;
}

}  // namespace

std::string_view built_in_pack() {
  return latest_pack();
}

}  // namespace gpuwhy

int main(int count, char** arguments) {
  if (count != 3) return std::fputs("usage: pack-knowledge FOLDER OUTPUT\n", stderr), 2;
  try {
    return gpuwhy::pack_folder(arguments[1], arguments[2]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s/%s\n", arguments[1], error.what());
    return 1;
  }
}
