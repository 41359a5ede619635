#include "check/modules.hpp"

#include "base/text.hpp"

#include <map>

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

} // namespace envpack
