#include "fetch/downloader.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/workers.hpp"
#include "fetch/url.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace envpack {
namespace {

using Result = Attempt::Result;

constexpr unsigned max_connections = 8; // more makes public mirrors answer 429

Attempt judge(const Download& wanted, const File& file, const Digest& digest) {
    if (wanted.sha256 == digest) {
        return {};
    }
    if (looks_like_html(file)) {
        return {Result::wrong_bytes, "it sent a web page, probably a login page, instead of the file",
                "download the file in a browser and give its `path`, or put the login in ~/.netrc"};
    }
    if (wanted.sha256) {
        return {Result::wrong_bytes,
                fmt::format("its SHA-256 is {} instead of {}", digest.hex(), wanted.sha256->hex()),
                wanted.mismatch_hint};
    }
    // With no hash to go by, at least an error message in plain text or JSON is not taken for the file.
    const std::string start = file.slice(0, 1024);
    if (is_utf8(start) && start.find('\0') == std::string::npos) {
        return {Result::wrong_bytes, start.empty() ? "it is empty" : "it is text, not an archive"};
    }
    return {};
}

} // namespace

bool looks_like_html(const ByteSource& bytes) {
    const std::string start = lower(bytes.slice(0, 1024));
    return trim(start, " \t\r\n\xEF\xBB\xBF").starts_with('<');
}

bool Downloader::is_cached(const Digest& digest) {
    const std::string file = m_cache.download(digest);
    if (const std::lock_guard lock(m_mutex); m_verified.contains(file)) {
        return true;
    }
    if (!fs::exists(file)) {
        return false;
    }
    if (sha256_of_file(file) != digest) {
        report::warn(fmt::format("the cached download {} is damaged, and is fetched again", file));
        fs::remove_tree(file);
        return false;
    }
    fs::touch(file);
    const std::lock_guard lock(m_mutex);
    m_verified.insert(file);
    return true;
}

std::shared_ptr<const Page> Downloader::page(const std::string& location, bool pinned) {
    const std::pair key(location, pinned);
    if (const std::lock_guard lock(m_mutex); m_pages.contains(key)) {
        return m_pages.at(key);
    }
    auto page = std::make_shared<Page>();
    const bool folder = !url::is_remote(location) && fs::is_folder(location);
    if (folder && !fs::exists(path::join(location, "index.html"))) {
        for (const auto& name : fs::list(location)) {
            page->links.push_back(path::join(location, name));
        }
        return page;
    }
    const File file = File::scratch(m_cache.folder("tmp"));
    const HttpResponse response =
        m_http.get({folder ? path::join(location, "index.html") : location, pinned}, file);
    page->attempt = response;
    if (response.succeeded()) {
        for (const auto& link :
             url::links_in(file.slice(0, std::min(file.size(), 256 * mib)), response.final_url)) {
            if (url::is_remote(link) ||
                !url::is_remote(location)) { // a server may not point to our own files
                page->links.push_back(url::is_remote(link) ? link : url::locate(link, ""));
            }
        }
        const std::lock_guard lock(m_mutex);
        m_pages[key] = page;
    }
    return page;
}

Attempt Downloader::try_source(const Download& wanted, const DownloadSource& source, const File& partial,
                               report::Progress* progress, Digest& digest) {
    const bool pinned = wanted.sha256.has_value();
    std::string location = source.location;
    if (source.is_page) {
        const auto found = page(location, pinned);
        const auto link = std::find_if(found->links.begin(), found->links.end(),
                                       [&](const auto& l) { return url::file_name(l) == wanted.file; });
        if (link == found->links.end()) {
            return found->attempt.succeeded() ? Attempt{Result::missing, "it does not list the file"}
                                              : found->attempt;
        }
        location = *link;
    }
    // Only a known hash can vouch for bytes from two transfers, so only then is one resumed.
    for (bool pieced = false, restarted = false;;) {
        const uint64_t had = pinned ? partial.size() : 0;
        pieced = pieced || had > 0;
        Attempt attempt = m_http.get({location, pinned, pinned, {}, progress}, partial);
        if (attempt.succeeded()) {
            digest = sha256(partial.chunks());
            attempt = judge(wanted, partial, digest);
            if (attempt.succeeded()) {
                return attempt;
            }
            partial.truncate(0);
            if (pieced && !std::exchange(restarted, true)) { // the first piece may be the wrong one
                continue;
            }
        }
        const bool advanced = pinned && partial.size() > had && !m_http.is_unresponsive(location);
        if (attempt.result != Result::transient || !advanced) {
            return attempt;
        }
    }
}

Digest Downloader::fetch(const Download& wanted, report::Progress* progress) {
    if (wanted.sha256 && is_cached(*wanted.sha256)) {
        return *wanted.sha256;
    }
    // The partial file is its own lock, so two builds download a file once, and a killed one's bytes are
    // kept.
    const std::string partial =
        path::join(m_cache.folder("partial"), wanted.sha256 ? wanted.sha256->hex() : fs::unique_name());
    const FileLock lock = FileLock::hold(partial, wanted.file);
    if (wanted.sha256 && is_cached(*wanted.sha256)) {
        fs::discard(partial);
        return *wanted.sha256;
    }
    std::vector<DownloadSource> sources = wanted.sources;
    std::stable_partition(sources.begin(), sources.end(), [&](const DownloadSource& source) {
        return !m_http.is_unresponsive(source.location);
    });
    Strings names;
    for (const DownloadSource& source : sources) {
        names.push_back(m_http.hide_secrets(source.location));
    }
    Digest digest;
    try {
        fail_over("download " + wanted.file, names,
                  [&](size_t i) { return try_source(wanted, sources[i], lock.file(), progress, digest); });
    } catch (...) {
        if (!wanted.sha256 || lock.file().size() == 0) {
            fs::discard(partial);
        }
        throw;
    }
    fs::rename(partial, m_cache.download(digest));
    const std::lock_guard guard(m_mutex);
    m_verified.insert(m_cache.download(digest));
    return digest;
}

std::vector<Digest> Downloader::fetch_all(const std::vector<Download>& wanted, unsigned jobs) {
    std::vector<size_t> order(wanted.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return wanted[a].size > wanted[b].size; });
    size_t absent = 0;
    uint64_t total = 0;
    bool sized = true;
    for (const Download& one : wanted) {
        if (!one.sha256 || !fs::exists(m_cache.download(*one.sha256))) {
            ++absent;
            total += one.size;
            sized = sized && one.size != 0;
        }
    }
    std::optional<report::Progress> progress;
    if (absent > 0) {
        progress.emplace(
            fmt::format("Fetching {}{}", counted(absent, "file"), sized ? ", " + human_size(total) : ""),
            sized ? total : 0);
    }
    std::vector<Digest> digests(wanted.size());
    Workers(jobs == 1 ? 1 : std::clamp(jobs, 4U, max_connections)).for_each(order.size(), [&](size_t i) {
        digests[order[i]] = fetch(wanted[order[i]], progress ? &*progress : nullptr);
    });
    return digests;
}

} // namespace envpack
