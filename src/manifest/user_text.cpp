#include "manifest/user_text.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/inputs.hpp"
#include "fetch/redaction.hpp"
#include "patchers/quote.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include <iconv.h>

namespace envpack {
namespace {

using namespace std::string_view_literals;

struct ByteOrderMark {
    std::string_view bytes;
    const char* encoding;
};

/// UTF-32LE comes before UTF-16LE, whose mark starts its own.
constexpr std::array<ByteOrderMark, 4> wide_marks{{
    {.bytes = "\xFF\xFE\0\0"sv, .encoding = "UTF-32LE"},
    {.bytes = "\0\0\xFE\xFF"sv, .encoding = "UTF-32BE"},
    {.bytes = "\xFF\xFE"sv, .encoding = "UTF-16LE"},
    {.bytes = "\xFE\xFF"sv, .encoding = "UTF-16BE"},
}};

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view dos_end_of_file = "\x1A";

size_t line_at_end_of(std::string_view text) {
    return 1 + std::ranges::count(text, '\n');
}

/// The file keeps its mode, since it may hold a password. A wrong encoding may convert without an error, so
/// the original stays as FILE~.
std::string conversion_command(std::string_view file, std::string_view encoding) {
    const std::string original = quote_sh_if_needed(file);
    const std::string converted = quote_sh_if_needed(std::string(file) + ".utf8");
    return fmt::format("cp -p {1} {2} && iconv -f {0} -t UTF-8 {1} > {2} && mv -b {2} {1}", encoding,
                       original, converted);
}

std::string to_utf8(std::string bytes, const char* encoding, std::string_view file) {
    iconv_t opened = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<intptr_t>(opened) == -1) {
        throw system_error(fmt::format("convert the {} of", encoding), file);
    }
    const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
    std::string text(bytes.size() * 2, '\0'); // two bytes of UTF-16 become at most three
    char* from = bytes.data();
    char* to = text.data();
    size_t unread = bytes.size();
    size_t room = text.size();
    iconv(converter.get(), &from, &unread, &to, &room);
    text.resize(text.size() - room);
    if (unread > 0) {
        throw mistake(origin_of(file, line_at_end_of(text)),
                      fmt::format("its byte order mark says {}, but this line is not", encoding),
                      "open it in an editor, and save it as UTF-8");
    }
    return text;
}

/// No text has a NUL, and UTF-16 with no mark has one in every line.
void refuse_binary(std::string_view text, std::string_view file) {
    const size_t nul = text.find('\0');
    if (nul == std::string_view::npos) {
        return;
    }
    std::string hint = "type that line again in an editor; PowerShell's >> appends UTF-16 to any file";
    if (nul <= 1) {
        const char* encoding = nul == 0 ? "UTF-16BE" : "UTF-16LE";
        hint = fmt::format("if it was saved as {}, run: {}", encoding, conversion_command(file, encoding));
    }
    throw mistake(origin_of(file, line_at_end_of(text.substr(0, nul))),
                  "it is not text in UTF-8, and no byte order mark names another encoding", hint);
}

} // namespace

std::string origin_of(std::string_view file, size_t line) {
    return fmt::format("{}:{}", file, line);
}

Error mistake(std::string_view origin, std::string_view cause, std::string hint) {
    return {Exit::usage, fmt::format("{}: {}", origin, url::redacted_text(cause)), std::move(hint)};
}

NotUtf8::NotUtf8(std::string_view file, size_t line)
    : Error(mistake(origin_of(file, line), "this line has a value that is not UTF-8",
                    fmt::format("if the file was saved as GBK, run: {}\n"
                                "for Western European text, write WINDOWS-1252 in place of GBK",
                                conversion_command(file, "GBK")))) {}

void require_utf8_before_comments(std::string_view text, std::string_view file) {
    const Strings lines = split(text, '\n');
    for (size_t i = 0; i < lines.size(); ++i) {
        if (!is_utf8(before(lines[i], "#"))) {
            throw NotUtf8(file, i + 1);
        }
    }
}

std::string decode_text(std::string_view bytes, std::string_view file) {
    std::string text(bytes);
    for (const ByteOrderMark& mark : wide_marks) {
        if (bytes.starts_with(mark.bytes)) {
            text = to_utf8(std::move(text), mark.encoding, file);
            break;
        }
    }
    text = replace_all(text, utf8_mark, ""); // files that were joined have several
    text = replace_all(text, "\r\n", "\n");
    text = replace_all(text, "\r", "\n");
    text = replace_all(text, no_break_space, " ");
    text = replace_all(text, dos_end_of_file, "");
    refuse_binary(text, file);
    return text;
}

std::string read_user_text(const std::string& file, uint64_t limit) {
    if (!fs::exists(file)) {
        throw Error(Exit::usage, fmt::format("cannot read {}: there is no such file", file));
    }
    if (fs::is_folder(file)) {
        throw Error(Exit::usage, fmt::format("cannot read {}: it is a folder", file));
    }
    const File input = File::open(file);
    inputs::note(file);
    const uint64_t expected = input.is_regular() ? std::min(input.size(), limit) : limit;
    std::string bytes(expected + 1, '\0');
    bytes.resize(input.read_next(bytes));
    if (bytes.size() > limit) {
        throw Error(Exit::usage, fmt::format("cannot read {}: it is larger than the limit of {}", file,
                                             human_size(limit)));
    }
    return decode_text(bytes, file);
}

std::string without_foreign_comments(const std::string& text, std::string_view file) {
    if (is_utf8(text)) {
        return text;
    }
    require_utf8_before_comments(text, file);
    Strings lines = split(text, '\n');
    for (std::string& line : lines) {
        if (!is_utf8(line)) {
            line.erase(line.find('#'));
        }
    }
    return join(lines, "\n");
}

} // namespace envpack
