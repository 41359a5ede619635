#include "base/process.hpp"

#include "base/report.hpp"

namespace envpack {

std::string ProcessResult::last_output(size_t lines) const {
    return last_lines(out + "\n" + err, lines);
}

std::string ProcessResult::summary(size_t lines) const {
    return ending() + indented(last_output(lines));
}

void report_command(const Command& command) {
    Strings shown = command.arguments;
    std::erase_if(shown, [](const auto& word) { return contains(word, "\n"); }); // inline scripts
    report::detail("Running " + join(shown, " "));
}

} // namespace envpack
