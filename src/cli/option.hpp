#pragma once

#include "base/text.hpp"

namespace envpack::cli {

/// What a shell offers in place of a value.
enum class Completion { nothing, files, folders, choices };

/// The value that follows an option, or that a positional argument is.
struct OptionValue {
    std::string name; ///< as the help shows it: "FILE"
    Completion completion = Completion::nothing;
    Strings choices; ///< for `Completion::choices`; the command itself refuses any other word
};

OptionValue text_value(std::string name);
OptionValue file_value(std::string name = "FILE");
OptionValue folder_value();
/// The help shows it as "a|b|c", unless it is given a `name`.
OptionValue choice_value(Strings choices, std::string name = {});

enum class Takes {
    nothing,  ///< a flag
    one,      ///< a value
    required, ///< a value that must be given
    several,  ///< a value, any number of times
    any,      ///< zero or more values
};

/// An option or a positional argument. The functions below make one.
struct Option {
    std::string names; ///< "-o,--output", or "bundle" for a positional argument
    Takes takes = Takes::nothing;
    OptionValue value;
    std::string help;

    bool is_positional() const { return !names.starts_with('-'); }
    /// The words of a command to run are not paths, though a shell completes them as files.
    bool takes_paths() const {
        return takes != Takes::any &&
               (value.completion == Completion::files || value.completion == Completion::folders);
    }
    /// Each of `names`.
    Strings spellings() const;
    /// The last of `names`, by which an `Invocation` knows it.
    std::string long_name() const;
};

using Options = std::vector<Option>;

Option flag(std::string names, std::string help);
Option value_option(std::string names, OptionValue value, std::string help);
Option required_option(std::string names, OptionValue value, std::string help);
/// `--from A --from B`
Option repeated_option(std::string names, OptionValue value, std::string help);
/// `--upgrade`, or `--upgrade A B`
Option variadic_option(std::string names, OptionValue value, std::string help);

Option positional(std::string name, OptionValue value, std::string help);
Option optional_positional(std::string name, OptionValue value, std::string help);
/// Takes all the words that are left.
Option variadic_positional(std::string name, OptionValue value, std::string help);

Options concatenated(Options first, const Options& second);

/// Those that every command takes.
Options common_options();

} // namespace envpack::cli
