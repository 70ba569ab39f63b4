// libFuzzer's entry for each of our parsers; FUZZ_TARGET picks one. What is read is also judged and written out.
#include <filesystem>
#include <fstream>
#include <map>

#include "cli/command.hpp"
#include "cli/mcp/tools.hpp"
#include "core/compile/packing.hpp"
#include "core/fit/package_lists.hpp"
#include "core/judge/judge.hpp"
#include "core/read/core_dump.hpp"
#include "core/read/log_reader.hpp"
#include "core/report/compose.hpp"
#include "core/report/formats.hpp"
#include "core/snapshot/redact.hpp"
#include "core/snapshot/secrets.hpp"
#include "core/snapshot/snapshot.hpp"
#include "core/support/errors.hpp"
#include "core/support/host_list.hpp"
#include "core/support/text.hpp"
#include "core/text/json_text.hpp"
#include "io/archive.hpp"
#include "io/inputs.hpp"
#include "io/own_variables.hpp"
#include "io/snapshot_file.hpp"
#include "io/temporary_folder.hpp"
#include "live/binary/read_binary.hpp"
#include "live/commands/environments.hpp"
#include "live/host/host.hpp"
#include "live/loader/loader_cache.hpp"
#include "live/run/records.hpp"
#include "live/tracer/record.hpp"

namespace gpuwhy {
namespace {

void write_out(const Document& document) {
  for (const std::string& page :
       {as_text(document, {.verbose = true}), as_markdown(document, false), as_json(document, true), as_junit(document),
        as_prometheus(document), as_summary(document)}) {
    for (const auto line : split(page, "\n")) {
      if (printable(line) != line) std::abort();
    }
  }
}

void log(std::string_view bytes) {
  LogReader reader(built_in_knowledge());
  const std::string notebook = looks_like_notebook(bytes) ? text_of_notebook(bytes).text : "";
  reader.read({"log"}, bytes_from(notebook.empty() ? bytes : notebook));
  Case facts = reader.finish();
  remove_secrets(facts, {});
  redact(facts, {});
  write_out(compose_explanation(judge(facts, built_in_knowledge())));
}

/// The reader alone, since a damaged dump that is read as a log takes a hundred times as long.
void core_dump(std::string_view bytes) {
  (void)event_of(read_core_dump(ByteReader(bytes)));
}

/// The input is the ranks' dumps or RAS's reports, with this between them.
void dumps(std::string_view bytes) {
  LogReader reader(built_in_knowledge());
  constexpr std::string_view divider = "<next>";
  for (int rank = 0; !bytes.empty(); ++rank) {
    const std::string_view file = bytes.substr(0, bytes.find(divider));
    bytes.remove_prefix(std::min(bytes.size(), file.size() + divider.size()));
    const std::string name = "rank_" + std::to_string(rank);
    looks_like_dump(file) ? reader.read_dump(name, file) : reader.read({name}, bytes_from(file));
  }
  const Document document = compose_explanation(judge(reader.finish(), built_in_knowledge()));
  write_out(document);
  (void)as_html(document);
}

void snapshot(std::string_view bytes) {
  const Case facts = case_of(read_snapshot(bytes), built_in_knowledge());
  const Machine& machine = facts.machines.front();
  const Diagnosis diagnosis = judge(facts, built_in_knowledge());
  Document document = machine.is_under_test ? compose_test(machine, diagnosis) : compose_check(machine, diagnosis);
  document.setup = properties_of(machine);
  write_out(document);
  (void)as_html(document);
  (void)differences_between({{{.examined = true, .gpus = {{.name = "T4"}}}}}, facts, diagnosis);
  (void)compose_fleet(compare_fleet({summarise(facts, {})}, {}, {}));
}

void binary(std::string_view bytes) {
  Machine machine{.gpus = {{.name = "L4", .capability = Version("8.9")}}};
  machine.binaries = {read_binary("lib.so", ByteReader(bytes))};
  write_out(compose_inspection(machine, judge({{machine}, std::nullopt, Case::Question::files}, built_in_knowledge())));
}

void archive(std::string_view bytes) {
  if (!looks_like_archive(bytes)) return;
  read_archive(bytes_from(bytes),
               [](const std::string&, const ByteSource& member) { (void)all_bytes(member, 1U << 20U); });
}

void loader_cache(std::string_view bytes) {
  (void)read_loader_cache(ByteReader(bytes));
}

/// A record is large and mostly empty, so the input is a list of places and eight bytes for each.
void trace_record(std::string_view bytes) {
  std::string record(sizeof(trace::Record), '\0');
  for (; bytes.size() >= 11; bytes.remove_prefix(11)) {
    std::size_t place = 0;
    bytes.copy(reinterpret_cast<char*>(&place), 3);
    bytes.copy(&record[place % (record.size() - 8)], 8, 3);
  }
  (void)read_trace_record(record);
}

/// The input is files, each a line with its path and then its text, with form feeds between them. A path is taken
/// only if it is one of these, which are what the observers of hosts and environments read.
void system_files(std::string_view bytes) {
  static const TemporaryFolder root;
  const std::string site = "/env/lib/python3.12/site-packages/";
  std::map<std::string, std::string_view> files;
  for (const char* path :
       {"/dev/kmsg", "/proc/mounts", "/proc/self/limits", "/proc/cpuinfo", "/proc/driver/nvidia/version",
        "/proc/sys/kernel/osrelease", "/etc/ld.so.conf", "/etc/ld.so.preload",
        "/sys/bus/pci/devices/0000:1a:00.0/vendor", "/sys/bus/pci/devices/0000:1a:00.0/class",
        "/sys/bus/pci/devices/0000:1a:00.0/config", "/env/pyvenv.cfg", "/env/Manifest.toml",
        "/env/LocalPreferences.toml", "/env/conda-meta/pytorch-2.1.0-0.json"})
    files[path];
  for (const char* path : {"torch/version.py", "torch-2.7.1.dist-info/RECORD", "torch-2.7.1.dist-info/INSTALLER",
                           "tensorflow/python/platform/build_info.py", "triton/backends/nvidia/driver.py"})
    files[site + path];
  for (const auto file : split(bytes, "\f")) {
    const auto known = files.find(std::string(file.substr(0, file.find('\n'))));
    if (known != files.end()) known->second = file.substr(file.find('\n') + 1);
  }
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root.path() + path).parent_path());
    std::ofstream(root.path() + path) << text;
  }
  Machine machine = read_image(root.path(), "/env", FileChoice::shared_libraries);
  const FileRoot host(root.path());
  observe_platform(host, {}, machine.host);
  for (const auto observe : {observe_devices, observe_kernel_modules, observe_pci_routing}) observe(host, machine.host);
  observe_kernel_log(host, machine);
  write_out(compose_check(machine, judge({{machine}}, built_in_knowledge())));
}

/// The input is a program's file and then, after a form feed, a kind's. They are read and indexed, and not checked
/// against the rest of the knowledge, which would take seconds for each input.
void site_knowledge(std::string_view bytes) {
  const auto parts = split(bytes, "\f");
  std::vector<KnowledgeFile> files = {{"programs/site.toml", std::string(parts.front())}};
  if (parts.size() > 1) files.push_back({"causes/no-gpu/site.toml", std::string(parts.back())});
  (void)read_text(bytes, Knowledge(pack_with_index(files)));
}

void package_list(std::string_view bytes) {
  Machine machine;
  machine.gpus = {{.name = "V100", .capability = Version("7.0")}};
  const PackageList list = read_package_list("list", bytes, target_of(machine));
  machine.asked_packages = {list.requested, list.unread_lines, list.unread_parts, list.installer, true};
  write_out(compose_fit(machine, judge({{machine}, std::nullopt, Case::Question::packages}, built_in_knowledge())));
}

/// A tool's name and its arguments, as a list. No word of an agent's may become an option that writes or that keeps
/// names.
void mcp_call(std::string_view bytes) {
  static CLI::App app;
  static const std::array commands = {add_check_command(app),   add_explain_command(app), add_fit_command(app),
                                      add_inspect_command(app), add_which_command(app),   add_hang_command(app),
                                      add_causes_command(app)};
  const auto params = nlohmann::json::parse(bytes.substr(0, 1000), nullptr, false);
  if (!params.is_array() || params.size() != 2 || !params[0].is_string() || !params[1].is_object()) return;
  for (const std::string& word : call_of_tool(app, params[0], params[1]).value_or(ToolCall()).arguments) {
    if (word == "--") break;
    if (word.starts_with("--output") || word.starts_with("--save") || word.starts_with("--no-redact")) std::abort();
  }
}

void host_list(std::string_view bytes) {
  (void)as_host_list(expand_host_list(bytes));
}

}  // namespace
}  // namespace gpuwhy

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace gpuwhy;
  static const auto target = std::map<std::string, void (*)(std::string_view)>{
      {"log", gpuwhy::log},
      {"snapshot", snapshot},
      {"flight-record", dumps},
      {"ras", dumps},
      {"core-dump", core_dump},
      {"binary", binary},
      {"archive", archive},
      {"loader-cache", loader_cache},
      {"trace-record", trace_record},
      {"system-files", system_files},
      {"site-knowledge", site_knowledge},
      {"package-list", package_list},
      {"mcp-call", mcp_call},
      {"host-list", host_list}}.at(own_variables().get("FUZZ_TARGET"));
  try {
    target({reinterpret_cast<const char*>(bytes), size});
  } catch (const MalformedData&) {
    // A refusal is a right answer.
  } catch (const InputError&) {
    // Likewise.
  }
  return 0;
}
