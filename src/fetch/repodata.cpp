#include "fetch/repodata.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/zstd.hpp"
#include "fetch/downloader.hpp"
#include "fetch/url.hpp"

#include <algorithm>

namespace envpack {
namespace {

using Result = DownloadAttempt::Result;

enum class IndexFormat { zstd, plain };

constexpr size_t index_name_digits = 32;
/// The most that zstd allows, as a channel may compress with any.
constexpr int index_window_log = 31;
constexpr std::string_view empty_index = R"({"packages": {}, "packages.conda": {}})";

/// Only the two ends are read, because an index can have hundreds of megabytes. The solver parses it.
bool looks_like_json_object(const File& file) {
    constexpr uint64_t end_size = 64;
    const uint64_t size = file.size();
    const std::string head = file.slice(0, end_size);
    const std::string tail = file.slice(size - std::min(size, end_size), end_size);
    return trim(head).starts_with('{') && trim(tail).ends_with('}');
}

/// Writes the downloaded index to `output` as plain JSON, and returns the hash of that.
Digest decode_index(const File& download, IndexFormat format, const File& output) {
    Chunks next = download.chunks();
    if (format == IndexFormat::zstd) {
        next = zstd::decompress(std::move(next), index_window_log);
    }
    Sha256 hash;
    uint64_t size = 0;
    for (auto chunk = next(); !chunk.empty(); chunk = next()) {
        hash.update(chunk);
        output.write_at(size, chunk);
        size += chunk.size();
    }
    return hash.finish();
}

/// One subdir's repodata.json in the cache. A note beside it has two lines: its SHA-256, and the validator
/// that it came with.
class CachedIndex {
public:
    CachedIndex(const Cache& cache, const std::string& url)
        : m_file(path::join(cache.folder("repodata"), sha256(url).hex().substr(0, index_name_digits))) {}

    const std::string& file() const { return m_file; }

    /// Nothing unless the cached copy is whole.
    std::optional<std::string> validator() const {
        const std::string note = try_read_file(note_file()).value_or("");
        if (!fs::exists(m_file) || sha256_of_file(m_file).hex() != before(note, "\n")) {
            return std::nullopt;
        }
        return std::string(after(note, "\n"));
    }

    /// Replaces the cached copy, unless the download is no index.
    DownloadAttempt store(const File& download, IndexFormat format, const std::string& validator) const {
        if (looks_like_html(download)) {
            return {.result = Result::wrong_bytes,
                    .reason = "it sent a web page, probably a login page, instead of the index"};
        }
        AtomicFile output(m_file);
        Digest digest;
        try {
            digest = decode_index(download, format, output.file());
        } catch (const Error& error) {
            if (error.code() != Exit::damaged) {
                throw;
            }
            return {.result = Result::wrong_bytes,
                    .reason = fmt::format("its index is damaged: {}", error.what())};
        }
        if (output.file().size() == 0) { // CEP 36
            output.file().write_at(0, empty_index);
            digest = sha256(empty_index);
        }
        if (!looks_like_json_object(output.file())) {
            return {.result = Result::wrong_bytes, .reason = "its index is not JSON, or is cut short"};
        }
        output.commit(Sync::no);
        replace_file(note_file(), digest.hex() + "\n" + validator);
        return {};
    }

private:
    std::string note_file() const { return m_file + ".note"; }

    std::string m_file;
};

/// Brings the cached index up to date, from repodata.json.zst or else from repodata.json.
DownloadAttempt refresh(const CachedIndex& index, const std::string& subdir_url, Http& http,
                        const Cache& cache) {
    const std::optional<std::string> validator = index.validator();
    if (http.offline() && url::is_remote(subdir_url)) {
        if (validator) {
            return {};
        }
        return {.result = Result::missing,
                .reason = "its index is not in the cache",
                .hint = "run once without --offline"};
    }

    const File download = File::scratch(cache.folder("tmp"));
    const auto fetch_index = [&](std::string_view name, IndexFormat format) {
        const HttpRequest request{.location = url::join(subdir_url, name),
                                  .validator = validator.value_or("")};
        const HttpResponse response = http.get(request, download);
        if (response.attempt.result != Result::ok) {
            return response.attempt;
        }
        return index.store(download, format, response.validator);
    };

    DownloadAttempt compressed = fetch_index("repodata.json.zst", IndexFormat::zstd);
    if (compressed.succeeded() || compressed.result == Result::transient ||
        http.is_unresponsive(subdir_url)) {
        return compressed;
    }
    DownloadAttempt plain = fetch_index("repodata.json", IndexFormat::plain);
    // The first failure says more than an absent second file does, unless it was a refusal: some servers
    // answer 403 for an absent file.
    if (plain.result == Result::missing && compressed.result != Result::refused) {
        return compressed;
    }
    return plain;
}

/// Why a mirror with no index in any subdir is no channel. `last` is the last subdir's failure.
DownloadAttempt not_a_channel(const DownloadAttempt& last) {
    DownloadAttempt attempt{
        .result = Result::missing, .reason = "it has no repodata.json: " + last.reason, .hint = last.hint};
    if (attempt.hint.empty()) {
        attempt.hint =
            "check the channel's name or URL; a folder needs an index, such as `envpack fetch` writes";
    }
    return attempt;
}

struct MirrorIndexes {
    DownloadAttempt attempt;
    bool lacks_a_subdir = false;
};

/// Makes `folder` a local channel of one mirror's indexes. A subdir that is missing gets an empty index.
MirrorIndexes fetch_from_mirror(const std::string& mirror, const std::string& platform,
                                const std::string& folder, Http& http, const Cache& cache) {
    fs::remove_tree(folder);
    // Only a hash of this is kept. It has the query, which may tell two channels apart.
    const std::string mirror_without_login = without_credentials(mirror);
    size_t found = 0;
    DownloadAttempt attempt;
    for (const std::string& subdir : Strings{platform, "noarch"}) {
        const CachedIndex index(cache, url::join(mirror_without_login, subdir));
        const std::string local = fmt::format("{}/{}/repodata.json", folder, subdir);
        attempt = refresh(index, url::join(mirror, subdir), http, cache);
        if (attempt.succeeded()) {
            fs::make_folders(std::string(path::parent(local)));
            fs::make_link(local, index.file());
            ++found;
        } else if (attempt.result == Result::missing) {
            write_file(local, empty_index);
        } else {
            return {.attempt = attempt};
        }
    }
    if (found == 0) {
        return {.attempt = not_a_channel(attempt)};
    }
    return {.lacks_a_subdir = found == 1};
}

} // namespace

std::string fetch_channel(const std::string& name, const Strings& mirrors, const std::string& platform,
                          const std::string& folder, Http& http, const Cache& cache) {
    Strings ordered = mirrors;
    std::stable_partition(ordered.begin(), ordered.end(),
                          [&](const auto& mirror) { return !http.is_unresponsive(mirror); });
    Strings names;
    for (const auto& mirror : ordered) {
        names.push_back(http.hide_secrets(mirror));
    }
    // Many channels have only one of the two subdirs. But so has a mirror that carries only a part of a
    // channel, so the others are asked before one like that is used.
    std::optional<size_t> first_partial;
    const auto try_mirror = [&](size_t i) -> DownloadAttempt {
        const MirrorIndexes indexes = fetch_from_mirror(ordered[i], platform, folder, http, cache);
        if (!indexes.lacks_a_subdir || ordered.size() == 1) {
            return indexes.attempt;
        }
        first_partial = first_partial.value_or(i);
        return {.result = Result::missing, .reason = "it has only one subdir"};
    };
    const std::string action = "read the channel " + name;
    try {
        return ordered[fail_over(action, names, try_mirror)];
    } catch (const Error&) {
        if (!first_partial) {
            throw;
        }
    }
    return fetch_channel(name, {ordered[*first_partial]}, platform, folder, http, cache);
}

} // namespace envpack
