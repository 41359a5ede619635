#pragma once

#include "base/variables.hpp"
#include "bundle/frame.hpp"
#include "platform/target.hpp"

#include <map>
#include <set>

/// `envpack.json`, the first member of a bundle. docs/formats.md describes each key.
namespace envpack {

constexpr int bundle_format = 1;
constexpr std::string_view index_member = "envpack.json";
/// Only a delta has this member. It is the frame that holds the new bundle's index.
constexpr std::string_view target_member = "new-index.tar.zst";
/// This member is no file. It holds the zeros that end the tar.
constexpr std::string_view trailer_member = "end-of-archive";

std::string table_member(std::string_view layer_id);
std::string data_member(std::string_view layer_id);

/// A member of the outer tar. Its frames decode to a 512-byte header, `size` bytes and their padding.
struct Member {
    std::string name;
    uint64_t offset = 0; ///< from the end of the seal
    uint64_t size = 0;
    std::vector<Frame> frames;

    /// Whether it is of a kind that is read when the bundle is opened: a file table, or a delta's new index.
    bool belongs_to_head() const;
};

using PathMap = std::map<std::string, std::string, std::less<>>;

/// Where a layer's files land. Keys are paths in the layer.
struct Placement {
    /// The first `from` that holds a path is replaced with its `to`. Other paths stay.
    std::vector<std::pair<std::string, std::string>> folders = {};
    PathMap moves = {};                           ///< single files, which take precedence over `folders`
    PathMap links = {};                           ///< new targets for links
    std::set<std::string, std::less<>> omit = {}; ///< excluded, stale, or lost to another package

    /// The path in the prefix, whether or not it is omitted.
    std::string place(std::string_view path) const;
    bool operator==(const Placement&) const = default;
};

struct LayerUse {
    std::string id;
    Placement placement;

    bool operator==(const LayerUse&) const = default;
};

/// The index calls the last two `files`, which is how release 0.1.0 should install them.
enum class PackageKind { conda, wheel, archive, files, generated, model, prefetch };
std::string_view kind_name(PackageKind kind);
std::optional<PackageKind> find_package_kind(std::string_view name);

struct Package {
    PackageKind kind = PackageKind::generated;
    std::string name;
    std::string version = {}; ///< for a model, these two are its commit and its revision
    std::string build = {};
    std::string file = {}; ///< the original download's name and hash
    std::string sha256 = {};
    std::string license = {};
    bool requested = false;
    std::string conda_record = {}; ///< JSON: its conda-meta record, less the files
    std::string dist_info = {};    ///< of a wheel, in the prefix
    std::vector<LayerUse> layers = {};
    std::string cuda = {}; ///< the versions that a framework says it is built for
    std::string cudnn = {};

    /// "numpy 1.26.4"
    std::string label() const;
    bool operator==(const Package&) const = default;
};

struct Python {
    std::string version;
    std::string executable; ///< these two are relative to the prefix
    std::string site_packages;
    bool has_bytecode = true; ///< false if the build machine could not run it
    std::string base = {};    ///< of a virtualenv: the system's interpreter, which the host must have

    bool operator==(const Python&) const = default;

    /// Whether `path` is a module in Python's own folder.
    bool is_source(std::string_view path) const;
    /// "a/b.py" gives "a/__pycache__/b.cpython-311.pyc".
    std::string bytecode_path(std::string_view source) const;
};

/// A .pyc file starts with a magic number, flags, and its source's time and size (PEP 552).
constexpr size_t bytecode_header_size = 16;
/// "a/__pycache__/b.cpython-311.pyc" gives "a/b.py". Empty for any other kind of path.
std::string source_of_bytecode(std::string_view path);

struct Checks {
    Strings imports;
    Strings commands;
};

struct Delta {
    std::string base;       ///< its name and id, for messages
    std::string base_index; ///< the SHA-256 of its envpack.json
    std::string target_id;
    Strings changes;
};

struct Index {
    std::string name;
    std::string built_by;
    Target target;
    std::optional<Python> python;
    std::vector<Package> packages; ///< dependencies first
    Variables variables;
    Checks checks;
    Strings imported;               ///< the extension modules that `checks.imports` is sure to load
    Strings prefetched;             ///< the `command_mark` of each command under `prefetch`
    std::string installer;          ///< the SHA-256 of envpack-offline
    bool has_private_files = false; ///< an older installer would let everybody read them
    std::optional<Delta> delta;     ///< with it, the packages only hold files, to be found by their hashes
    std::vector<Member> members;    ///< in the file's order: tables, envpack-offline, layers, the trailer

    const std::string& installer_member() const { return target.platform().installer; }
};

/// Letters, digits and "._-+", since it becomes a file name and part of a prompt.
bool is_environment_name(std::string_view name);

/// The nearest such name to any text.
std::string as_environment_name(std::string_view text);

/// The first digits of a hash, for messages.
std::string short_id(const Digest& digest);

/// Enough of a hash to know a command again, and too little to give away a secret in it.
std::string command_mark(std::string_view command);

/// "+ tqdm 4.66.1", "- six 1.16.0" and "~ numpy 1.26.4 -> 2.0.1", by name.
Strings package_changes(const Index& before, const Index& now);

/// Refuses a name that is listed twice, and file tables that are too large.
void check_members(const std::vector<Member>& members);

std::string encode_index(const Index& index);
/// Ignores unknown keys, and refuses an unknown format or `requires` entry.
Index decode_index(std::string_view text);

void to_json(nlohmann::json& json, const Target& target);

} // namespace envpack
