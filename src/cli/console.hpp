#pragma once

#include "base/error.hpp"
#include "base/report.hpp"

#include <mutex>
#include <vector>

namespace envpack::cli {

enum class Verbosity { quiet, normal, verbose };

/// Everything that goes to standard error: a live line on a terminal, plain lines in a log.
class Console : public report::Listener {
public:
    struct Warning {
        std::string message;
        std::string hint;

        bool operator==(const Warning&) const = default;
    };

    Console();
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console() override;

    void set_verbosity(Verbosity verbosity) { m_verbosity = verbosity; }
    void fail(const Error& error);
    /// Each that was shown, without credentials.
    const std::vector<Warning>& warnings() const { return m_warnings; }

    void step(const std::string& message) override;
    void detail(const std::string& message) override;
    void warn(const std::string& message, const std::string& hint) override;
    void advanced(const report::Progress& progress) override;
    void finished(const report::Progress& progress) override;

private:
    /// The values are ANSI's.
    enum class Colour { red = 31, yellow = 33, cyan = 36 };

    /// Replaces the live line. Text that does not end in a newline becomes the live line.
    void write(const std::string& text);
    /// "error:", in colour if that is on.
    std::string label(std::string_view word, Colour colour) const;
    std::string hint_lines(std::string_view hint) const;

    std::mutex m_mutex;
    Verbosity m_verbosity = Verbosity::normal;
    bool m_is_terminal;
    bool m_uses_colour;
    bool m_line_is_live = false;
    std::chrono::steady_clock::time_point m_last_drawn;
    std::vector<Warning> m_warnings;
};

} // namespace envpack::cli
