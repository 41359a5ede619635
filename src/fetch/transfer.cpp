#include "fetch/transfer.hpp"

#include "base/interrupt.hpp"

#include <utility>

#include <curl/curl.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

namespace envpack {
namespace {

using Result = Attempt::Result;

constexpr uint64_t default_stall_seconds = 30;
constexpr long stall_bytes_per_second = 100;

CURL* thread_handle() {
    static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
    thread_local const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
    if (initialised != CURLE_OK || !handle) {
        throw Error(Exit::failure, "cannot download: libcurl does not start");
    }
    curl_easy_reset(handle.get());
    return handle.get();
}

/// What the callbacks share.
struct Receiver {
    CURL* curl;
    const HttpRequest& request;
    const File& file;
    uint64_t offset;
    bool started = false;
    std::string validator = {};
    std::string content_range = {};
    std::exception_ptr failure = {};

    long status() const {
        long code = 0;
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
        return code;
    }

    void header(std::string_view line) {
        const std::string name = lower(before(line, ":"));
        const std::string value(trim(after(line, ":")));
        if (line.starts_with("HTTP/")) {
            validator.clear();
        } else if (name == "etag") {
            validator = "If-None-Match: " + value;
        } else if (name == "content-range") {
            content_range = value;
        }
    }

    /// False to end the transfer.
    bool body(std::string_view bytes) {
        if (!std::exchange(started, true) && offset > 0) {
            const bool partial = status() == 206;
            if (!partial ||
                !content_range.starts_with(fmt::format("bytes {}-", offset))) { // the server ignores Range
                file.truncate(0);
                offset = 0;
                if (partial) {
                    return false;
                }
            }
        }
        file.write_at(offset, bytes);
        offset += bytes.size();
        if (request.progress != nullptr) {
            request.progress->add(static_cast<int64_t>(bytes.size()));
        }
        return true;
    }
};

size_t on_header(char* bytes, size_t /*one*/, size_t size, void* receiver) {
    static_cast<Receiver*>(receiver)->header({bytes, size});
    return size;
}

size_t on_body(char* bytes, size_t /*one*/, size_t size, void* self) {
    auto& receiver = *static_cast<Receiver*>(self);
    try {
        return receiver.body({bytes, size}) ? size : 0;
    } catch (...) {
        receiver.failure = std::current_exception();
        return 0;
    }
}

int on_tick(void* /*receiver*/, curl_off_t /*total*/, curl_off_t /*now*/, curl_off_t /*up_total*/,
            curl_off_t /*up_now*/) {
    return interrupted() ? 1 : 0;
}

void set_connection(CURL* curl, const Connection& connection, long stall_seconds) {
    curl_easy_setopt(curl, CURLOPT_URL, connection.url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 20L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "envpack/" ENVPACK_VERSION);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 512L * 1024);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, stall_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, stall_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, stall_bytes_per_second);
    curl_easy_setopt(curl, CURLOPT_NETRC, static_cast<long>(CURL_NETRC_OPTIONAL));
    if (const std::string netrc = variable("NETRC"); !netrc.empty()) {
        curl_easy_setopt(curl, CURLOPT_NETRC_FILE, netrc.c_str());
    }
    curl_easy_setopt(curl, CURLOPT_PROXY, connection.proxy.c_str());
    if (!connection.ca_file.empty()) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, connection.ca_file.c_str());
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, connection.ca_file.c_str());
    }
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, connection.verify ? 1L : 0L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, connection.verify ? 2L : 0L);
}

Attempt from_status(CURL* curl, long status) {
    const std::string reason = fmt::format("HTTP {}", status);
    if (status == 404 || status == 410) {
        return {Result::missing, reason + ", not found"};
    }
    if (status == 401 || status == 403 || status == 407) {
        return {Result::refused, reason + (status == 407 ? ", the proxy wants a login" : ", access denied"),
                "if it needs a login, put that in ~/.netrc, or in the URL as "
                "${USER_VARIABLE}:${PASSWORD_VARIABLE}@"};
    }
    if (status == 408 || status == 416 || status == 429 || status >= 500) {
        curl_off_t seconds = 0;
        curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
        return {Result::transient,
                reason + (status == 429 ? ", too many requests" : ", not available now"),
                {},
                std::chrono::seconds(seconds)};
    }
    return {Result::refused, reason};
}

} // namespace

TransferResult transfer(const Connection& connection, const HttpRequest& request, const File& into) {
    const auto stall_seconds =
        static_cast<long>(parse_number(variable("ENVPACK_STALL_SECONDS")).value_or(default_stall_seconds));
    if (!request.resume) {
        into.truncate(0);
    }
    CURL* curl = thread_handle();
    Receiver receiver{curl, request, into, into.size()};
    set_connection(curl, connection, stall_seconds);
    if (receiver.offset > 0) { // not CURLOPT_RESUME_FROM, which fails when the server sends everything
        curl_easy_setopt(curl, CURLOPT_RANGE, fmt::format("{}-", receiver.offset).c_str());
    }
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        request.validator.empty() ? nullptr : curl_slist_append(nullptr, request.validator.c_str()),
        curl_slist_free_all);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
    std::array<char, CURL_ERROR_SIZE> message{};
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, message.data());
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &receiver);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &receiver);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    const CURLcode code = curl_easy_perform(curl);

    const long status = receiver.status();
    const char* final_url = nullptr;
    curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &final_url);
    TransferResult result{{{}, final_url != nullptr ? final_url : "", receiver.validator},
                          status != 0 && code != CURLE_OPERATION_TIMEDOUT,
                          code == CURLE_PEER_FAILED_VERIFICATION};
    Attempt& attempt = result.response;
    if (code == CURLE_OK) {
        attempt = status == 304  ? Attempt{Result::unchanged}
                  : status < 300 ? Attempt()
                                 : from_status(curl, status);
    } else if (code == CURLE_HTTP_RETURNED_ERROR) {
        attempt = from_status(curl, status);
    } else if (code == CURLE_OPERATION_TIMEDOUT) {
        attempt = {Result::transient, fmt::format("stalled for {} s", stall_seconds)};
    } else {
        const bool final = result.untrusted || code == CURLE_UNSUPPORTED_PROTOCOL ||
                           code == CURLE_URL_MALFORMAT || code == CURLE_SSL_CACERT_BADFILE ||
                           code == CURLE_TOO_MANY_REDIRECTS;
        attempt = {final ? Result::refused : Result::transient,
                   message[0] != '\0' ? message.data() : curl_easy_strerror(code)};
    }
    curl_easy_reset(curl); // it points to this frame
    if (receiver.failure) {
        std::rethrow_exception(receiver.failure);
    }
    if (status == 416) {
        into.truncate(0);
    }
    return result;
}

std::string read_certificates(const std::string& file) {
    const std::string bytes = read_file(file);
    if (const size_t start = bytes.find("-----BEGIN "); start != std::string::npos) {
        return bytes.substr(start) + "\n";
    }
    const auto* der = reinterpret_cast<const unsigned char*>(bytes.data());
    const std::unique_ptr<X509, void (*)(X509*)> certificate(
        d2i_X509(nullptr, &der, static_cast<long>(bytes.size())), X509_free);
    const std::unique_ptr<BIO, int (*)(BIO*)> memory(BIO_new(BIO_s_mem()), BIO_free);
    if (!certificate || PEM_write_bio_X509(memory.get(), certificate.get()) != 1) {
        throw Error(Exit::usage,
                    fmt::format("cannot use the CA file {}: it holds no PEM or DER certificate", file));
    }
    char* text = nullptr;
    const long size = BIO_get_mem_data(memory.get(), &text);
    return {text, static_cast<size_t>(size)};
}

} // namespace envpack
