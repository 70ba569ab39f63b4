#include "core/compile/site.hpp"

#include "core/compile/check.hpp"
#include "core/compile/self_test.hpp"
#include "core/support/errors.hpp"
#include "core/support/ranges.hpp"

namespace gpuwhy {
namespace {

void check_place(const Row& file) {
  if (file.has("signature")) {
    file.reject(
        "signature",
        "[[signature]] is the form of 0.1.0. Make each a [[message]] in programs/NAME.toml, with `text` in place "
        "of `literals` and `pattern`, and put its cause, summary and fix in causes/CAUSE/KIND.toml. "
        "docs/knowledge.md has an example under \"A site's own knowledge\"");
  }
  if (!is_one_of(file.file().substr(0, file.file().find('/')), {"causes", "programs", "fixes", "dismissals", "steps"}))
    file.reject("", "a file belongs in causes/CAUSE/, programs/, fixes/, dismissals/ or steps/");
  if (!knowledge_files(file.file()).empty()) file.reject("", "gpuwhy has a file of this name; give yours another");
}

}  // namespace

std::unique_ptr<const Knowledge> knowledge_with(const std::vector<KnowledgeFile>& site_files) {
  const std::string plain = pack_without_index(site_files);
  for (const Row& file : Row(plain).table("files").value().files("")) check_place(file);
  auto knowledge = std::make_unique<const Knowledge>(pack_with_index(site_files));
  check_files(site_files, *knowledge);
  const SelfTest run = test_files(site_files, *knowledge);
  if (!run.failures.empty()) throw InputError(run.failures.front());
  return knowledge;
}

}  // namespace gpuwhy
