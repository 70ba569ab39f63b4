#pragma once

#include "core/compile/packing.hpp"
#include "core/knowledge/knowledge.hpp"

namespace gpuwhy {

struct SelfTest {
  std::size_t logs = 0;               ///< The kinds' tests and the messages' examples.
  std::size_t wordings = 0;           ///< One for each choice of a template's alternatives.
  std::vector<std::string> failures;  ///< Each with its file and line.
};

/// Runs each `[[test]]` of these files, reads each message's examples, and tries each wording of its templates.
[[nodiscard]] SelfTest test_files(const std::vector<KnowledgeFile>& files, const Knowledge& knowledge);

/// Whether a `[[test]]` of this kind's file expects a finding.
[[nodiscard]] bool has_firing_test(const Row& kind_file);

}  // namespace gpuwhy
