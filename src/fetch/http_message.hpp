#pragma once

#include "base/report.hpp"
#include "fetch/failover.hpp"

namespace envpack {

struct HttpRequest {
    std::string location;
    bool pinned = false; ///< the bytes will be checked against a known hash, so `insecure_hosts` applies
    bool resume = false; ///< keep what the file holds, and ask for the rest
    std::string validator = {}; ///< a header such as If-None-Match, from an earlier `HttpResponse`
    std::string accept = {};    ///< the media types to ask for; empty for any
    report::Progress* progress = nullptr;
};

struct HttpResponse {
    DownloadAttempt attempt;
    std::string final_url = {}; ///< after redirects
    std::string validator = {}; ///< the header that asks whether these bytes are still current
};

} // namespace envpack
