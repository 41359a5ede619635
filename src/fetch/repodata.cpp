#include "fetch/repodata.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/zstd.hpp"
#include "fetch/downloader.hpp"
#include "fetch/url.hpp"

namespace envpack {
namespace {

using Result = Attempt::Result;

/// One subdir's repodata.json in the cache, with a note of its SHA-256 and of the validator it came with.
class CachedIndex {
public:
    CachedIndex(const Cache& cache, const std::string& url)
        : m_file(path::join(cache.folder("repodata"), sha256(url).hex().substr(0, 32))) {}

    const std::string& file() const { return m_file; }

    /// Nothing unless the cached copy is whole.
    std::optional<std::string> validator() const {
        const std::string note = try_read_file(m_file + ".note").value_or("");
        if (!fs::exists(m_file) || sha256_of_file(m_file).hex() != before(note, "\n")) {
            return std::nullopt;
        }
        return std::string(after(note, "\n"));
    }

    Attempt store(const File& download, bool compressed, const std::string& validator) const {
        if (looks_like_html(download)) {
            return {Result::wrong_bytes, "it sent a web page, probably a login page, instead of the index"};
        }
        AtomicFile output(m_file);
        Sha256 hash;
        uint64_t size = 0;
        try {
            const Chunks next = compressed ? zstd::decompress(download.chunks(), 31) : download.chunks();
            for (auto chunk = next(); !chunk.empty(); size += chunk.size(), chunk = next()) {
                hash.update(chunk);
                output.file().write_at(size, chunk);
            }
        } catch (const Error& error) {
            if (error.code() != Exit::damaged) {
                throw;
            }
            return {Result::wrong_bytes, fmt::format("its index is damaged: {}", error.what())};
        }
        if (!trim(output.file().slice(0, 64)).starts_with('{') ||
            !trim(output.file().slice(size - std::min<uint64_t>(size, 64), 64)).ends_with('}')) {
            return {Result::wrong_bytes, "its index is not JSON, or is cut short"};
        }
        output.commit(Sync::no);
        replace_file(m_file + ".note", hash.finish().hex() + "\n" + validator);
        return {};
    }

private:
    std::string m_file;
};

Attempt refresh(const CachedIndex& index, const std::string& subdir_url, Http& http, const Cache& cache) {
    const auto validator = index.validator();
    if (http.offline() && url::is_remote(subdir_url)) {
        return validator
                   ? Attempt()
                   : Attempt{Result::missing, "its index is not in the cache", "run once without --offline"};
    }
    const File download = File::scratch(cache.folder("tmp"));
    Attempt attempt;
    for (const bool compressed : {true, false}) {
        const HttpResponse response =
            http.get({url::join(subdir_url, compressed ? "repodata.json.zst" : "repodata.json"), false, false,
                      validator.value_or("")},
                     download);
        const Attempt latest = response.result == Result::ok
                                   ? index.store(download, compressed, response.validator)
                                   : Attempt(response);
        if (compressed || latest.result != Result::missing ||
            attempt.result == Result::refused) { // some servers answer 403 for an absent file
            attempt = latest;
        }
        if (attempt.succeeded() || attempt.result == Result::transient || http.is_unresponsive(subdir_url)) {
            break;
        }
    }
    return attempt;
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
    return ordered[fail_over("read the channel " + name, names, [&](size_t i) {
        fs::remove_tree(folder);
        Attempt outcome{Result::missing};
        for (const std::string& subdir : {platform, std::string("noarch")}) {
            const CachedIndex index(cache, url::join(names[i], subdir));
            const Attempt attempt = refresh(index, url::join(ordered[i], subdir), http, cache);
            const std::string local = fmt::format("{}/{}/repodata.json", folder, subdir);
            if (attempt.result == Result::missing) { // many channels have only one of the two
                write_file(local, R"({"packages": {}, "packages.conda": {}})");
                outcome =
                    outcome.succeeded()
                        ? outcome
                        : Attempt{Result::missing, "it has no repodata.json: " + attempt.reason,
                                  attempt.hint.empty() ? "check the channel's name or URL; a folder needs an "
                                                         "index, such as `envpack fetch` writes"
                                                       : attempt.hint};
            } else if (attempt.succeeded()) {
                fs::make_folders(std::string(path::parent(local)));
                fs::make_link(local, index.file());
                outcome = attempt;
            } else {
                return attempt;
            }
        }
        return outcome;
    })];
}

} // namespace envpack
