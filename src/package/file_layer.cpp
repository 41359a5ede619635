#include "package/file_layer.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/zstd.hpp"
#include "binary/elf.hpp"
#include "known/model_files.hpp"
#include "known/windows.hpp"
#include "package/stored_frames.hpp"

namespace envpack {
namespace {

constexpr const char* name_in_layer = "content";

FileEntry entry_in_layer(const LoneFile& file) {
    return {.path = name_in_layer,
            .executable = file.entry.executable,
            .is_private = file.entry.is_private,
            .size = file.entry.size};
}

bool is_named_as_weights(const LoneFile& file) {
    return model_files::is_surely_weights(path::name(file.entry.path));
}

std::string file_recipe(const LoneFile& file, const Digest& digest) {
    return fmt::format("file {} {} {} {} {}", digest.hex(), file.entry.size, file.entry.executable,
                       file.entry.is_private, is_named_as_weights(file));
}

/// Whether samples from all over the file shrink by less than a quarter.
bool barely_compresses(const File& source, uint64_t size) {
    constexpr uint64_t samples = 8;
    constexpr uint64_t sample_size = 64 * kib;
    uint64_t packed = 0;
    for (uint64_t i = 0; i < samples; ++i) {
        const uint64_t offset = size / (2 * samples) * (2 * i + 1);
        packed += zstd::compress(source.slice(offset, sample_size), /*level=*/1).size();
    }
    return packed > samples * sample_size / 4 * 3;
}

bool is_best_stored(const LoneFile& file) {
    const File source = File::open(file.source);
    if (file.entry.size < least_large_file || source.slice(0, elf_magic.size()) == elf_magic) {
        return false;
    }
    return is_named_as_weights(file) || barely_compresses(source, file.entry.size);
}

std::unique_ptr<StoredFrames> open_stored(const LoneFile& file) {
    return std::make_unique<StoredFrames>(File::open(file.source), tar_header_of(entry_in_layer(file)),
                                          file.entry.size);
}

/// `hashed` is the file's status from before it was read.
LayerPtr with_source(const Layer& cached, const LoneFile& file, const fs::Status& hashed) {
    auto layer = std::make_shared<Layer>(cached);
    layer->open_stored = [file, hashed]() -> std::unique_ptr<ByteSource> {
        if (!file.sha256 && fs::status(file.source, fs::Follow::yes) != hashed) {
            throw changed_during_build(file.source);
        }
        return open_stored(file);
    };
    return layer;
}

LayerPtr make_stored_layer(const LayerStore& store, const LoneFile& file, report::Progress& progress) {
    const fs::Status status = fs::status(file.source, fs::Follow::yes);
    const std::unique_ptr<StoredFrames> frames = open_stored(file);
    const auto advance = [&](uint64_t bytes) { progress.add(static_cast<int64_t>(bytes)); };
    const std::optional<StoredFrames::Hashes> hashes = frames->hash(store.workers(), advance);
    if (!hashes || (file.sha256 && file.sha256 != hashes->of_file)) {
        return nullptr;
    }
    FileEntry entry = entry_in_layer(file);
    entry.sha256 = hashes->of_file;
    const LayerPtr layer = store.get(file_recipe(file, entry.sha256), [&](LayerWriter& writer) {
        writer.set_nameless();
        writer.describe_stored(entry, hashes->frames);
    });
    return with_source(*layer, file, status);
}

LayerPtr make_compressed_layer(const LayerStore& store, const LoneFile& file) {
    const Digest digest = file.sha256 ? *file.sha256 : sha256_of_file(file.source);
    const LayerPtr layer = store.get(file_recipe(file, digest), [&](LayerWriter& writer) {
        const File source = File::open(file.source);
        writer.set_nameless();
        writer.add(entry_in_layer(file), chunks_of_size(source, file.entry.size));
    });
    if (layer->table.at(0).sha256 != digest) {
        fs::discard(layer->file);
        return nullptr;
    }
    return layer;
}

} // namespace

Error changed_during_build(const std::string& source) {
    return {Exit::failure, fmt::format("cannot use {}: it changed during the build", source),
            "run the same command again, once nothing writes to it"};
}

Chunks chunks_of_size(const File& file, uint64_t size) {
    return [&file, size, next = file.chunks(), so_far = uint64_t{0}]() mutable {
        const std::string_view chunk = next();
        so_far += chunk.size();
        if (so_far > size || (chunk.empty() && so_far != size)) {
            throw changed_during_build(file.path());
        }
        return chunk;
    };
}

bool suits_file_layer(std::string_view name) {
    return !name.ends_with(".py") && !name.ends_with(".pyc") && !name.ends_with(".so") &&
           !contains(path::name(name), ".so.") && !windows::is_library(name);
}

LayerPtr find_file_layer(const LayerStore& store, const LoneFile& file) {
    const Digest digest = file.sha256.value_or(Digest());
    LayerPtr layer = store.find(file_recipe(file, digest));
    if (!layer || layer->table.at(0).sha256 != digest) {
        return nullptr;
    }
    fs::touch(file.source); // `cache prune` goes by the last use
    if (!layer->is_stored) {
        return layer;
    }
    return fs::exists(file.source) ? with_source(*layer, file, {}) : nullptr;
}

LayerPtr make_file_layer(const LayerStore& store, const LoneFile& file, report::Progress& progress) {
    if (fs::status(file.source, fs::Follow::yes).size != file.entry.size) {
        return nullptr;
    }
    if (is_best_stored(file)) {
        return make_stored_layer(store, file, progress);
    }
    LayerPtr layer = make_compressed_layer(store, file);
    progress.add(static_cast<int64_t>(file.entry.size));
    return layer;
}

Placement file_placement(const std::string& path) {
    return {.moves = {{name_in_layer, path}}};
}

} // namespace envpack
