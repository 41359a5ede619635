#include "fetch/http.hpp"

#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"
#include "fetch/transfer.hpp"
#include "fetch/url.hpp"

namespace envpack {
namespace {

using Result = Attempt::Result;

HttpResponse copy_local(const HttpRequest& request, const File& into) {
    if (!fs::exists(request.location) || fs::is_folder(request.location)) {
        return {{Result::missing, "there is no such file"}};
    }
    into.truncate(0);
    const File source = File::open(request.location);
    const Chunks next = source.chunks();
    uint64_t offset = 0;
    for (auto chunk = next(); !chunk.empty(); offset += chunk.size(), chunk = next()) {
        into.write_at(offset, chunk);
    }
    if (request.progress != nullptr) {
        request.progress->add(static_cast<int64_t>(offset));
    }
    return {{}, url::from_path(request.location)};
}

} // namespace

Http::Http(NetworkSettings settings, const Cache& cache) : m_settings(std::move(settings)), m_cache(cache) {}

/// uv takes one file, in place of its own roots, so the system's and the user's are joined.
std::string Http::ca_bundle() {
    const std::lock_guard lock(m_mutex);
    if (!m_ca_bundle) {
        Strings files;
        for (const char* system : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                   "/etc/ssl/ca-bundle.pem"}) {
            if (files.empty() && fs::exists(system)) {
                files.emplace_back(system);
            }
        }
        for (const auto& file : m_settings.ca_files) {
            add_unique(files, file);
        }
        m_ca_bundle = files.empty() ? "" : files[0];
        if (files.size() > 1) {
            std::string all;
            for (const auto& file : files) {
                all += read_certificates(file);
            }
            m_ca_bundle = path::join(m_cache.folder("tools"), sha256(all).hex().substr(0, 16) + ".pem");
            replace_file(*m_ca_bundle, all);
        }
    }
    return *m_ca_bundle;
}

std::string Http::proxy_for(const std::string& scheme) const {
    const std::string upper =
        scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY"; // libcurl alone ignores the second
    for (const std::string& name : Strings{scheme + "_proxy", upper, "all_proxy", "ALL_PROXY"}) {
        if (!variable(name.c_str()).empty()) {
            return variable(name.c_str());
        }
    }
    return m_settings.proxies.contains(scheme) ? m_settings.proxies.at(scheme) : "";
}

HttpResponse Http::get(const HttpRequest& request, const File& into) {
    if (!url::is_remote(request.location)) {
        return copy_local(request, into);
    }
    if (offline()) {
        return {{Result::refused, "not asked, because of --offline",
                 "run once without --offline to fill the cache"}};
    }
    const std::string full = for_solver(request.location);
    const bool listed = has(m_settings.insecure_hosts, url::host(full)) ||
                        has(m_settings.insecure_hosts, after(url::origin(full), "://"));
    report::detail("Fetching " + hide_secrets(request.location));
    TransferResult result =
        transfer({full, ca_bundle(), proxy_for(lower(before(full, "://"))), !(listed && request.pinned)},
                 request, into);
    throw_if_interrupted();
    HttpResponse& response = result.response;
    response.reason = hide_secrets(response.reason);
    if (result.untrusted) {
        response.hint = listed ? "an insecure host serves only files whose hash is already pinned: set "
                                 "tls.ca_file, or give the sha256"
                               : "set tls.ca_file to your site's certificate authority, or list the host in "
                                 "tls.insecure_hosts";
    }
    const std::lock_guard lock(m_mutex);
    if (result.answered) {
        m_unresponsive.erase(url::origin(request.location));
    } else {
        m_unresponsive.insert(url::origin(request.location));
    }
    return response;
}

bool Http::is_unresponsive(std::string_view location) {
    const std::lock_guard lock(m_mutex);
    return url::is_remote(location) && m_unresponsive.contains(url::origin(location));
}

std::string Http::for_solver(const std::string& location) const {
    if (!url::is_remote(location)) {
        return url::from_path(location);
    }
    for (const auto& known : m_settings.known_urls) {
        if (url::user_info(location).empty() && !url::user_info(known).empty() &&
            url::origin(hide_secrets(known)) == url::origin(hide_secrets(location))) {
            return url::expand(fmt::format("{}://{}@{}", before(location, "://"), url::user_info(known),
                                           after(location, "://")));
        }
    }
    return url::expand(location);
}

void Http::configure(Variables& environment) {
    if (const std::string bundle = ca_bundle(); !bundle.empty()) {
        environment["SSL_CERT_FILE"] = environment["GIT_SSL_CAINFO"] = bundle;
    }
    for (const std::string scheme : {"http", "https"}) {
        if (const std::string proxy = proxy_for(scheme); !proxy.empty()) {
            environment[scheme + "_proxy"] = proxy;
        }
    }
}

std::string Http::hide_secrets(std::string_view text) const {
    std::string result = without_credentials(text);
    for (const auto& known : m_settings.known_urls) {
        // Variables in the rest of a URL are put back. With the text before them, a short value is still
        // unique.
        const std::string visible = without_credentials(known);
        for (const auto& name : url::variables_in(visible)) {
            const std::string reference = "${" + name + "}";
            const std::string lead(before(visible, reference).substr(visible.find(reference) - 1));
            if (const std::string value = variable(name.c_str()); !value.empty()) {
                result = replace_all(result, lead + value, lead + reference);
            }
        }
    }
    return result;
}

} // namespace envpack
