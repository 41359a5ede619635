#include "known/packages.hpp"

#include "base/text.hpp"

#include <map>

#include <fmt/core.h>

namespace envpack {

std::string_view package_of_module(std::string_view module) {
    static const std::map<std::string, std::string_view> packages{{"absl", "absl-py"},
                                                                  {"attr", "attrs"},
                                                                  {"bs4", "beautifulsoup4"},
                                                                  {"crypto", "pycryptodome"},
                                                                  {"cv2", "opencv-python-headless"},
                                                                  {"dateutil", "python-dateutil"},
                                                                  {"docx", "python-docx"},
                                                                  {"dotenv", "python-dotenv"},
                                                                  {"faiss", "faiss-cpu"},
                                                                  {"fitz", "PyMuPDF"},
                                                                  {"git", "GitPython"},
                                                                  {"google.protobuf", "protobuf"},
                                                                  {"grpc", "grpcio"},
                                                                  {"jwt", "PyJWT"},
                                                                  {"levenshtein", "python-Levenshtein"},
                                                                  {"openssl", "pyOpenSSL"},
                                                                  {"paddle", "paddlepaddle-gpu"},
                                                                  {"pil", "Pillow"},
                                                                  {"pkg_resources", "setuptools<81"},
                                                                  {"pynvml", "nvidia-ml-py"},
                                                                  {"skimage", "scikit-image"},
                                                                  {"sklearn", "scikit-learn"},
                                                                  {"yaml", "PyYAML"},
                                                                  {"zmq", "pyzmq"}};
    const auto found = packages.find(lower(module));
    return found == packages.end() ? std::string_view() : found->second;
}

std::string_view package_of_library(std::string_view name) {
    static const std::map<std::string_view, std::string_view> packages{{"libGL", "libgl"},
                                                                       {"libEGL", "libegl"},
                                                                       {"libglib-2.0", "libglib"},
                                                                       {"libgthread-2.0", "libglib"},
                                                                       {"libX11", "xorg-libx11"},
                                                                       {"libXext", "xorg-libxext"},
                                                                       {"libXrender", "xorg-libxrender"},
                                                                       {"libSM", "xorg-libsm"},
                                                                       {"libICE", "xorg-libice"},
                                                                       {"libxcb", "libxcb"},
                                                                       {"libgomp", "libgomp"},
                                                                       {"libstdc++", "libstdcxx-ng"},
                                                                       {"libgcc_s", "libgcc-ng"},
                                                                       {"libz", "libzlib"},
                                                                       {"libsndfile", "libsndfile"},
                                                                       {"libtbb", "tbb"},
                                                                       {"libnuma", "libnuma"},
                                                                       {"libibverbs", "rdma-core"},
                                                                       {"libmpi", "openmpi"},
                                                                       {"libavcodec", "ffmpeg"},
                                                                       {"libavutil", "ffmpeg"},
                                                                       {"libsox", "sox"},
                                                                       {"libexpat", "libexpat"},
                                                                       {"libcrypt", "libxcrypt"},
                                                                       {"libcudart", "cudatoolkit"},
                                                                       {"libcublas", "cudatoolkit"},
                                                                       {"libcudnn", "cudnn"},
                                                                       {"libnccl", "nccl"}};
    if (name == "libssl.so.1.1" || name == "libcrypto.so.1.1") {
        return "openssl=1.1";
    }
    const auto found = packages.find(before(name, ".so"));
    return found == packages.end() ? std::string_view() : found->second;
}

std::string remedy_for_library(std::string_view name) {
    const std::string_view package = package_of_library(name);
    if (package.empty()) {
        return fmt::format("add the conda package that has {} to the manifest, or install it on the server",
                           name);
    }
    return fmt::format("add {} to conda.packages, for {}{}", package, name,
                       package == "libgl" ? "; or, for OpenCV, use opencv-python-headless" : "");
}

} // namespace envpack
