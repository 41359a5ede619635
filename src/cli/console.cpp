#include "cli/console.hpp"

#include "base/process.hpp"
#include "base/system.hpp"

#include <algorithm>
#include <cstdio>

namespace envpack::cli {
namespace {

std::string describe(const report::Progress& progress, std::chrono::duration<double> elapsed) {
    const uint64_t done = progress.done();
    const auto rate = static_cast<uint64_t>(static_cast<double>(done) / elapsed.count());
    if (progress.total < done || rate == 0) {
        return fmt::format("  {}, {}/s", human_size(done), human_size(rate));
    }
    const uint64_t left = (progress.total - done) / rate;
    return fmt::format("  {}% of {}, {}/s, {}:{:02} left", 100 * done / progress.total,
                       human_size(progress.total), human_size(rate), left / 60, left % 60);
}

} // namespace

Console::Console() : m_terminal(system_info::standard_error_is_terminal() && variable("TERM") != "dumb") {
    report::listen(this);
}

Console::~Console() {
    report::listen(nullptr);
}

void Console::write(const std::string& text) {
    const std::string line = (m_line_is_live ? "\r\033[K" : "") + without_credentials(text);
    std::fwrite(line.data(), 1, line.size(), stderr);
    m_line_is_live = !text.empty() && !text.ends_with('\n');
}

std::string Console::with_hint(std::string_view kind, std::string_view message, std::string_view hint) const {
    const auto label = [&](std::string_view word) {
        const int colour = word == "error" ? 31 : word == "warning" ? 33 : 36;
        return m_colour ? fmt::format("\033[1;{}m{}:\033[0m", colour, word) : fmt::format("{}:", word);
    };
    std::string text = fmt::format("{} {}\n", label(kind), message);
    for (const auto& line : words(hint, "\n")) {
        text += fmt::format("  {} {}\n", label("hint"), line);
    }
    return text;
}

void Console::fail(const Error& error) {
    const std::lock_guard lock(m_mutex);
    write(with_hint("error", error.what(), error.hint()));
}

void Console::step(const std::string& message) {
    const std::lock_guard lock(m_mutex);
    if (m_verbosity != Verbosity::quiet) {
        write(message + "\n");
    }
}

void Console::detail(const std::string& message) {
    if (m_verbosity == Verbosity::verbose) {
        step("  " + message);
    }
}

void Console::warn(const std::string& message, const std::string& hint) {
    const std::lock_guard lock(m_mutex);
    std::pair warning(without_credentials(message), without_credentials(hint));
    if (std::find(m_warnings.begin(), m_warnings.end(), warning) == m_warnings.end()) {
        m_warnings.push_back(std::move(warning));
        write(with_hint("warning", message, hint));
    }
}

void Console::advanced(const report::Progress& progress) {
    const std::unique_lock lock(m_mutex, std::try_to_lock);
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::milliseconds pause(m_terminal ? 100 : 10'000);
    if (lock && m_verbosity != Verbosity::quiet && now - std::max(m_last_drawn, progress.start) >= pause) {
        m_last_drawn = now;
        write(describe(progress, now - progress.start) + (m_terminal ? "" : "\n"));
    }
}

void Console::finished(const report::Progress& /*progress*/) {
    const std::lock_guard lock(m_mutex);
    write("");
}

} // namespace envpack::cli
