#include "known/providers.hpp"

#include "known/windows.hpp"

#include <map>

namespace envpack {
namespace {

/// Each conda-forge spec, and the names of its files, with spaces between them.
/// tests/large/test_providers.py reads both tables, and looks for every name in the real package.
using FilesByPackage = std::map<std::string_view, std::string_view>;

/// A spec has a version wherever later releases have, or soon will have, another name for the file.
const FilesByPackage& provided_libraries() {
    static const FilesByPackage libraries{
        // Compilers' runtimes and the system
        {"_openmp_mutex", "libgomp.so.1"}, // the package libgomp lacks this name
        {"libexpat", "libexpat.so.1"},
        {"libgcc-ng", "libgcc_s.so.1 libatomic.so.1"},
        {"libgfortran5", "libgfortran.so.5"},
        {"libmagic", "libmagic.so libmagic.so.1"},
        {"libnuma", "libnuma.so libnuma.so.1"},
        {"libstdcxx-ng", "libstdc++.so libstdc++.so.6"},
        {"libxcrypt", "libcrypt.so libcrypt.so.2"},
        {"libxcrypt1", "libcrypt.so.1"},
        {"libzlib", "libz.so.1"},
        {"openssl=1.1", "libssl.so.1.1 libcrypto.so.1.1"},
        {"openssl=3", "libssl.so.3 libcrypto.so.3"},
        {"tbb", "libtbb.so.12"},
        // Graphics
        {"cairo", "libcairo.so libcairo.so.2"},
        {"fontconfig", "libfontconfig.so libfontconfig.so.1"},
        {"libegl", "libEGL.so.1"},
        {"libegl-devel", "libEGL.so"},
        {"libgl", "libGL.so.1"},
        {"libgl-devel", "libGL.so"},
        {"libgles", "libGLESv2.so.2"},
        {"libglib", "libglib-2.0.so.0 libgthread-2.0.so.0 libgobject-2.0.so.0"},
        {"libglu", "libGLU.so libGLU.so.1"},
        {"libxcb", "libxcb.so libxcb.so.1"},
        {"pango", "libpango-1.0.so libpango-1.0.so.0 libpangocairo-1.0.so.0 libpangoft2-1.0.so.0"},
        {"xorg-libice", "libICE.so libICE.so.6"},
        {"xorg-libsm", "libSM.so libSM.so.6"},
        {"xorg-libx11", "libX11.so libX11.so.6"},
        {"xorg-libxext", "libXext.so libXext.so.6"},
        {"xorg-libxrender", "libXrender.so libXrender.so.1"},
        // Images
        {"ghostscript", "libgs.so"},
        {"imagemagick", "libMagickWand-7.Q16HDRI.so"},
        {"libjpeg-turbo", "libturbojpeg.so libturbojpeg.so.0"},
        {"libvips", "libvips.so libvips.so.42"},
        {"openslide", "libopenslide.so libopenslide.so.1"},
        {"zbar", "libzbar.so libzbar.so.0"},
        // Sound and video
        {"alsa-lib", "libasound.so libasound.so.2"},
        {"ffmpeg", "libavcodec.so libavformat.so libavutil.so"},
        {"ffmpeg=4", "libavcodec.so.58 libavformat.so.58 libavutil.so.56"},
        {"ffmpeg=5", "libavcodec.so.59 libavformat.so.59 libavutil.so.57"},
        {"ffmpeg=6", "libavcodec.so.60 libavformat.so.60 libavutil.so.58"},
        {"ffmpeg=7", "libavcodec.so.61 libavformat.so.61 libavutil.so.59"},
        {"ffmpeg=8", "libavcodec.so.62 libavformat.so.62 libavutil.so.60"},
        {"libsndfile", "libsndfile.so libsndfile.so.1"},
        {"portaudio", "libportaudio.so"},
        {"sox", "libsox.so"},
        // Databases and clusters
        {"libaio", "libaio.so libaio.so.1"},
        {"libpq", "libpq.so libpq.so.5"},
        {"openmpi", "libmpi.so libmpi.so.40"},
        {"rdma-core", "libibverbs.so libibverbs.so.1 librdmacm.so.1"},
        {"unixodbc", "libodbc.so libodbc.so.2"},
        // CUDA. A name with no version does not say which CUDA is meant, so it has no row.
        {"cuda-cudart=12", "libcudart.so.12"},
        {"cuda-cudart=13", "libcudart.so.13"},
        {"cudatoolkit=10.2", "libcudart.so.10.2 libcublas.so.10"},
        {"cudatoolkit=11", "libcudart.so.11.0 libcublas.so.11 libcublasLt.so.11"},
        {"cudnn=7", "libcudnn.so.7"},
        {"cudnn=8", "libcudnn.so.8"},
        {"cudnn=9", "libcudnn.so.9"},
        {"libcublas=12", "libcublas.so.12 libcublasLt.so.12"},
        {"libcublas=13", "libcublas.so.13 libcublasLt.so.13"},
        {"nccl", "libnccl.so libnccl.so.2"},
    };
    return libraries;
}

const FilesByPackage& provided_programs() {
    static const FilesByPackage programs{
        {"cmake", "cmake"},       {"curl", "curl"},
        {"exiftool", "exiftool"}, {"ffmpeg", "ffmpeg ffprobe"},
        {"gcc", "gcc cc"},        {"ghostscript", "gs"},
        {"git", "git"},           {"graphviz", "dot neato"},
        {"gxx", "g++ c++"},       {"imagemagick", "magick convert"},
        {"libflac", "flac"},      {"make", "make"},
        {"ninja", "ninja"},       {"nodejs", "node"},
        {"openjdk", "java"},      {"openmpi", "mpirun mpiexec"},
        {"pandoc", "pandoc"},     {"poppler", "pdfinfo pdftocairo pdftoppm pdftotext"},
        {"sox", "sox soxi"},      {"tesseract", "tesseract"},
        {"wget", "wget"},         {"wkhtmltopdf", "wkhtmltopdf wkhtmltoimage"},
    };
    return programs;
}

std::string_view package_with_file(const FilesByPackage& table, std::string_view name) {
    for (const auto& [package, files] : table) {
        if (has(words(files), name)) {
            return package;
        }
    }
    return {};
}

} // namespace

std::string_view package_of_library(std::string_view name) {
    if (windows::is_library(name)) {
        return windows::package_of_library(name);
    }
    if (contains(name, ".so")) {
        return package_with_file(provided_libraries(), name);
    }
    return package_with_file(provided_libraries(), std::string(name) + ".so");
}

std::string_view package_of_program(std::string_view name) {
    return package_with_file(provided_programs(), name);
}

Strings known_programs() {
    Strings names;
    for (const auto& [package, files] : provided_programs()) {
        append(names, words(files));
    }
    return names;
}

bool is_optional_program(std::string_view name) {
    static const Strings optional = words(
        // ctypes.util.find_library tries these in turn.
        "ldconfig gcc cc ld objdump "
        // Packages ask these about the machine, or about their own version.
        "dmesg file free getconf git hg hostname ldd lsb_release lscpu lspci nproc sysctl uname whereis "
        "which "
        "fc-list fc-match kpsewhich "
        // pypdf looks for this, and needs it only for one rare kind of image.
        "jbig2dec "
        // moviepy looks for this, and needs it only to show a preview.
        "ffplay "
        // Frameworks look for a GPU's tools, and for what would compile an extension.
        "nvidia-smi nvcc ptxas hipcc hipconfig rocm-smi rocminfo amd-smi c++ g++ clang ccache ninja "
        // The module webbrowser looks for these.
        "xdg-open xdg-settings");
    return has(optional, name);
}

} // namespace envpack
