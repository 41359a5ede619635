#pragma once

#include "fetch/http.hpp"

#include <memory>

namespace envpack {

/// One place that may have a file.
struct DownloadSource {
    std::string location;
    bool is_page = false; ///< an index or find-links page, or a folder, that links to the file by name

    bool operator==(const DownloadSource&) const = default;
};

struct Download {
    std::string file; ///< its name
    std::optional<Digest> sha256;
    uint64_t size = 0; ///< 0 if unknown
    std::vector<DownloadSource> sources;
    std::string mismatch_hint = {};
};

struct Page {
    Attempt attempt;
    Strings links = {};
};

/// Brings files into the content-addressed cache, from whichever mirror has the right bytes.
class Downloader {
public:
    Downloader(Http& http, const Cache& cache) : m_http(http), m_cache(cache) {}

    /// The file's hash, which says where it is in the cache. A cached copy is hashed again, once a run.
    Digest fetch(const Download& wanted, report::Progress* progress = nullptr);
    /// The same for each, several at a time.
    std::vector<Digest> fetch_all(const std::vector<Download>& wanted, unsigned jobs);
    /// Hashes the cached copy, and removes it if it is damaged.
    bool is_cached(const Digest& digest);

    /// The links on a page, or the files in a folder. A page that was read is remembered.
    std::shared_ptr<const Page> page(const std::string& location, bool pinned);

private:
    Attempt try_source(const Download& wanted, const DownloadSource& source, const File& partial,
                       report::Progress* progress, Digest& digest);

    Http& m_http;
    const Cache& m_cache;
    std::mutex m_mutex;
    std::set<std::string> m_verified;
    std::map<std::pair<std::string, bool>, std::shared_ptr<const Page>> m_pages;
};

/// Whether a download that should be a package or JSON is a web page instead.
bool looks_like_html(const ByteSource& bytes);

} // namespace envpack
