#pragma once

#include "base/file.hpp"
#include "fetch/http_message.hpp"

namespace envpack {

struct Connection {
    std::string url; ///< with its credentials
    std::string ca_file;
    std::string proxy;
    bool verify = true;
};

struct TransferResult {
    HttpResponse response;
    bool answered = false;  ///< false after a refused connection or a stall
    bool untrusted = false; ///< the certificate did not verify
};

/// One GET through libcurl. Each thread keeps its connections open.
TransferResult transfer(const Connection& connection, const HttpRequest& request, const File& into);

} // namespace envpack
