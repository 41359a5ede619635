#pragma once

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/report.hpp"

#include <mutex>
#include <vector>

namespace envpack::cli {

enum class Verbosity { quiet, normal, verbose };

/// Everything that goes to standard error: a live line on a terminal, plain lines in a log.
class Console : public report::Listener {
public:
    Console();
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console() override;

    void set_verbosity(Verbosity verbosity) { m_verbosity = verbosity; }
    void fail(const Error& error);
    /// Messages and hints.
    const std::vector<std::pair<std::string, std::string>>& warnings() const { return m_warnings; }

    void step(const std::string& message) override;
    void detail(const std::string& message) override;
    void warn(const std::string& message, const std::string& hint) override;
    void advanced(const report::Progress& progress) override;
    void finished(const report::Progress& progress) override;

private:
    /// Replaces the live line.
    void write(const std::string& text);
    std::string with_hint(std::string_view kind, std::string_view message, std::string_view hint) const;

    std::mutex m_mutex;
    Verbosity m_verbosity = Verbosity::normal;
    bool m_terminal;
    bool m_colour = m_terminal && variable("NO_COLOR").empty();
    bool m_line_is_live = false;
    std::chrono::steady_clock::time_point m_last_drawn;
    std::vector<std::pair<std::string, std::string>> m_warnings;
};

} // namespace envpack::cli
