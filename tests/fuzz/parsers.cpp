// One libFuzzer program for each parser that envpack has of its own. ENVPACK_FUZZ names the one to run;
// scripts/fuzz builds and runs them all.
#include "audit/audit.hpp"
#include "base/day.hpp"
#include "base/fs.hpp"
#include "base/zstd.hpp"
#include "binary/elf.hpp"
#include "binary/elf_exports.hpp"
#include "binary/fatbin.hpp"
#include "binary/pe.hpp"
#include "bundle/tar.hpp"
#include "compile/backend_run.hpp"
#include "compile/build_failure.hpp"
#include "compile/wheel_relocation.hpp"
#include "fetch/hub_listing.hpp"
#include "fetch/index_page.hpp"
#include "fetch/url.hpp"
#include "fetch/written_urls.hpp"
#include "known/cuda_builds.hpp"
#include "known/model_files.hpp"
#include "manifest/foreign/conda_list.hpp"
#include "manifest/foreign/conda_locks.hpp"
#include "manifest/foreign/poetry_constraint.hpp"
#include "manifest/foreign/poetry_lock.hpp"
#include "manifest/foreign/pylock.hpp"
#include "manifest/foreign/pyproject.hpp"
#include "manifest/requirements_file.hpp"
#include "manifest/user_text.hpp"
#include "manifest/version.hpp"
#include "pack/existing.hpp"
#include "pack/named_paths.hpp"
#include "package/metadata.hpp"
#include "package/python_source.hpp"
#include "patchers/patcher.hpp"
#include "patchers/prefix_scan.hpp"
#include "platform/windows_names.hpp"
#include "prefix/install_journal.hpp"
#include "prefix/package_records.hpp"
#include "prefix/swap_record.hpp"
#include "rehearse/download_hint.hpp"
#include "rehearse/verdict.hpp"
#include "resolve/pip_files.hpp"
#include "resolve/uv_output.hpp"

namespace {

using namespace envpack;

void read_bundle(std::string_view bytes) {
    Workers workers(1);
    const Bundle bundle(std::make_unique<MemorySource>(bytes), "fuzz");
    const Tables tables = bundle.read_tables(workers);
    const Plan plan = make_plan(bundle.index(), tables);
    audit_for_target(needs_of(bundle.index(), plan), bundle.index().target);
    bundle.verify_body(workers);
}

/// A fuzzer cannot guess a hash, so text stands for an index, which is sealed here. The rest follows a NUL.
void bundle(std::string_view bytes) {
    if (!bytes.starts_with('{')) {
        read_bundle(bytes);
        return;
    }
    const std::string text(before(bytes, std::string_view("\0", 1)));
    const std::string frame = zstd::compress(
        tar::encode({.name = "envpack.json", .size = text.size()}) + text + tar::padding(text.size()), 1);
    read_bundle(frame + encode_seal({.id = sha256(frame)}) +
                std::string(after(bytes, std::string_view("\0", 1))));
}

void table(std::string_view bytes) {
    const std::string layer(4096, 'x');
    for (const FileEntry& entry : decode_table(bytes, layer.size())) {
        Patcher(*entry.patches, "/a prefix").apply(std::string_view(layer).substr(entry.offset, entry.size));
        coverage(entry.binary ? entry.binary->gpu_code : GpuCode(), "7.5", "11.8");
    }
}

void elf(std::string_view bytes) {
    read_elf(MemorySource(bytes));
    exported_among(MemorySource(bytes), {"inflate"});
    Patches repair;
    for (const ByteEdit& edit : dl_sym_repair(MemorySource(bytes))) {
        repair.sites.push_back({.kind = SiteKind::fixed,
                                .offset = edit.offset,
                                .original = edit.original,
                                .replacement = edit.replacement});
    }
    Patcher(repair, "/new").apply(bytes);
    Patcher(find_mentions(MemorySource(bytes), "lib/x.so", {"/old/env"}).patches, "/a/new/env").apply(bytes);
}

void pe(std::string_view bytes) {
    read_pe(MemorySource(bytes), bytes.substr(0, 16), find_platform("win-64")->pe_machine);
    pe_program_size(MemorySource(bytes));
    windows_objection_to(bytes);
}

void fatbin(std::string_view bytes) {
    const GpuCode code = read_fatbin(MemorySource(bytes), 0, UINT64_MAX).code;
    coverage(code, "9.0", "12.4");
    native_capabilities(code, 0.5);
}

void requirements(std::string_view bytes) {
    Manifest manifest{.file = "/nonexistent/requirements.txt"};
    for (const auto& line : split(decode_text(bytes, "fuzz"), '\n')) {
        if (contains(lower(line), "-r") || contains(lower(line), "-c")) {
            continue; // it would read this machine's files
        }
        if (line.starts_with("conda ")) {
            parse_match_spec(after(line, " "), "fuzz");
        } else {
            read_requirements_line(line, "fuzz", manifest);
        }
    }
}

void record(std::string_view bytes) {
    parse_record(bytes);
    project_of(bytes);
    decode_swap_record(bytes);
    decode_install_journal(bytes);
    parse_metadata(bytes);
    entry_points_in(bytes, "console_scripts");
    unconditional_imports(bytes);
    path_starts_in(bytes);
    program_of_script(bytes);
    as_ascii_json(bytes);
}

/// The first line is a URL that the user wrote. The rest comes from a server.
void urls(std::string_view bytes) {
    const std::string written = url::with_encoded_login(before(bytes, "\n"));
    const WrittenUrls known({written});
    known.hide(bytes);
    url::hashes_in(written);
    url::git_repository(written);
    known.reveal(after(bytes, "\n"));
    url::locate(written, "/");
}

/// What the tracer wrote, and then an error that it may explain.
void rehearsal(std::string_view bytes) {
    Attempts attempts;
    for (const auto& [name, sought] : parse_trace(bytes)) {
        attempts.push_back({.result = {.name = name, .detail = std::string(bytes)}, .sought = sought});
    }
    judge(attempts, Index(), std::nullopt, {});
}

/// What a failed build, or uv after one, has printed. The same text then serves as a run path.
void builds(std::string_view bytes) {
    explain_build_failure(bytes);
    build_progress_in(bytes);
    failed_source_in(std::string(bytes));
    relocated_run_path(bytes, "lib/a", {.prefixes = {"/c/env"}, .others = {"/c"}}, bytes.size());
}

void zstd_stream(std::string_view bytes) {
    constexpr size_t piece_size = 13;
    const Chunks pieces = [&] {
        const std::string_view piece = bytes.substr(0, piece_size);
        bytes.remove_prefix(piece.size());
        return piece;
    };
    read_all(zstd::decompress(pieces, 20), 8 * mib, "the input");
}

void hub(std::string_view bytes) {
    next_page_in(bytes);
    is_hub_repository(bytes);
    model_files::rival_precisions(model_files::usual_selection(words(bytes, "\n")));
    const std::string text(bytes);
    hint_for_download({.result = {.detail = text}, .command = text}, {});
    if (bytes.starts_with('[')) {
        read_hub_files(bytes);
    } else {
        read_hub_revision(bytes);
    }
}

void page(std::string_view bytes) {
    const std::vector<PageLink> links = links_on_page(bytes, "https://a.example/simple/b/");
    links_on_page(page_of_links(links), "file:///c/");
    for (const PageLink& link : links) {
        version_of_file(link.file);
    }
}

/// The first line is a version. The rest is a specifier, a marker or a selector.
void markers(std::string_view bytes) {
    const std::string version(before(bytes, "\n"));
    const std::string_view rest = after(bytes, "\n");
    parse_day(version);
    cuda_mark_of(rest, version);
    for (const auto& specifier : poetry_specifiers(rest)) {
        version_meets(version, specifier);
    }
    selector_holds(rest, native_platform());
    marker_holds(rest, {.platform = &native_platform(), .python = version}, "fuzz");
}

/// Another tool's lock. Its first letter tells which.
void locks(std::string_view bytes) {
    const ProjectSource source{.file = "/nonexistent/lock"};
    const std::string text(after(bytes, "\n"));
    const Platform& platform = native_platform();
    ForeignLock lock;
    if (bytes.starts_with('p')) {
        const Yaml both = Yaml::parse_toml(text, "fuzz");
        poetry_indexes(both, "/");
        pyproject_requirements(both, source);
        lock = read_poetry_lock(both, both, source, platform);
    } else if (bytes.starts_with('y')) {
        lock = read_pylock(Yaml::parse_toml(text, "fuzz"), "/", source, platform);
    } else if (bytes.starts_with('x')) {
        lock = read_pixi_lock(Yaml::parse(text, "fuzz"), source, platform);
    } else if (bytes.starts_with('c')) {
        lock = read_conda_lock(Yaml::parse(text, "fuzz"), source, platform);
    } else if (is_conda_list(text)) {
        Manifest manifest{.file = source.file};
        read_conda_list(text, "fuzz", manifest);
        return;
    } else {
        lock = read_explicit_list(text, source, platform);
    }
    for (const Candidate& candidate : lock.pip_for("3.11.9")) {
        check_candidate(candidate);
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const auto parser = std::map<std::string, void (*)(std::string_view)>{
        {"bundle", bundle},    {"table", table},
        {"elf", elf},          {"pe", pe},
        {"fatbin", fatbin},    {"requirements", requirements},
        {"urls", urls},        {"page", page},
        {"markers", markers},  {"locks", locks},
        {"builds", builds},    {"hub", hub},
        {"zstd", zstd_stream}, {"rehearsal", rehearsal},
        {"record", record}}.at(variable("ENVPACK_FUZZ"));
    try {
        parser({reinterpret_cast<const char*>(data), size});
    } catch (const Error&) {
        return 0; // the right answer to bad input; any other exception is a finding
    }
    return 0;
}
