#include "cli/console.hpp"

#include "base/process.hpp"
#include "base/system.hpp"

#include <algorithm>

namespace envpack::cli {
namespace {

constexpr std::string_view erase_line = "\r\033[K";
constexpr std::chrono::milliseconds progress_interval_on_terminal(100);
constexpr std::chrono::milliseconds progress_interval_in_log(10'000);

std::string progress_line(const report::Progress& progress, std::chrono::duration<double> elapsed) {
    const uint64_t done = progress.done();
    const auto rate = static_cast<uint64_t>(static_cast<double>(done) / elapsed.count());
    if (progress.total < done || rate == 0) {
        return fmt::format("  {}, {}/s", human_size(done), human_size(rate));
    }
    const uint64_t percent = 100 * done / progress.total;
    const uint64_t seconds_left = (progress.total - done) / rate;
    return fmt::format("  {}% of {}, {}/s, {}:{:02} left", percent, human_size(progress.total),
                       human_size(rate), seconds_left / 60, seconds_left % 60);
}

} // namespace

Console::Console()
    : m_is_terminal(system_info::standard_error_is_terminal() && variable("TERM") != "dumb"),
      m_uses_colour(m_is_terminal && variable("NO_COLOR").empty()) {
    report::listen(this);
}

Console::~Console() {
    report::listen(nullptr);
}

void Console::write(const std::string& text) {
    std::string output = without_credentials(text);
    if (m_line_is_live) {
        output.insert(0, erase_line);
    }
    write_to(Stream::err, output);
    m_line_is_live = !text.empty() && !text.ends_with('\n');
}

std::string Console::label(std::string_view word, Colour colour) const {
    if (!m_uses_colour) {
        return fmt::format("{}:", word);
    }
    return fmt::format("\033[1;{}m{}:\033[0m", static_cast<int>(colour), word);
}

std::string Console::hint_lines(std::string_view hint) const {
    std::string text;
    for (const auto& line : words(hint, "\n")) {
        const bool is_to_be_copied = line.starts_with(' ');
        text += is_to_be_copied ? fmt::format("  {}\n", line)
                                : fmt::format("  {} {}\n", label("hint", Colour::cyan), line);
    }
    return text;
}

void Console::fail(const Error& error) {
    const std::lock_guard lock(m_mutex);
    write(fmt::format("{} {}\n{}", label("error", Colour::red), error.what(), hint_lines(error.hint())));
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
    Warning warning{.message = without_credentials(message), .hint = without_credentials(hint)};
    const bool was_shown = std::find(m_warnings.begin(), m_warnings.end(), warning) != m_warnings.end();
    if (was_shown) {
        return;
    }
    m_warnings.push_back(std::move(warning));
    write(fmt::format("{} {}\n{}", label("warning", Colour::yellow), message, hint_lines(hint)));
}

void Console::advanced(const report::Progress& progress) {
    const std::unique_lock lock(m_mutex, std::try_to_lock); // no worker waits just to show progress
    if (!lock || m_verbosity == Verbosity::quiet) {
        return;
    }
    const auto now = std::chrono::steady_clock::now();
    const auto interval = m_is_terminal ? progress_interval_on_terminal : progress_interval_in_log;
    if (now - std::max(m_last_drawn, progress.start) < interval) {
        return;
    }
    m_last_drawn = now;
    const std::string line = progress_line(progress, now - progress.start);
    write(m_is_terminal ? line : line + "\n");
}

void Console::finished(const report::Progress& /*progress*/) {
    const std::lock_guard lock(m_mutex);
    write("");
}

} // namespace envpack::cli
