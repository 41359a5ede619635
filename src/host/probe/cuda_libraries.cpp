#include "device.hpp"

#include <ctime>

namespace probe {
namespace {

constexpr float one = 1;
constexpr float zero = 0;

template <size_t count>
void fill(float (&values)[count], size_t step) {
    for (size_t i = 0; i < count; ++i) {
        values[i] = static_cast<float>(i * step % 7) - 3;
    }
}

/// cuDNN and NCCL widened their version numbers when a minor version first needed it.
void report_packed_version(size_t version) {
    const size_t major = version < 10000 ? 1000 : 10000;
    report("version", "%zu.%zu.%zu", version / major, version % major / 100, version % 100);
}

double now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

} // namespace

void run_cublas(const Library& cublas, int device) {
    int version[3] = {};
    for (int field = 0; field < 3; ++field) {
        cublas.call(blas::property, field, &version[field]);
    }
    report("version", "%d.%d.%d", version[0], version[1], version[2]);
    if (device < 0) {
        return;
    }
    constexpr int n = 32;
    float a[n * n];
    float b[n * n];
    float c[n * n] = {};
    fill(a, 3);
    fill(b, 5);
    const Library driver = open_driver();
    const Device gpu(driver, device);
    void* handle = nullptr;
    void* result = gpu.upload(c, sizeof c);
    cublas.call(blas::create, &handle);
    cublas.call(blas::product, handle, blas::as_it_is, blas::as_it_is, n, n, n, &one, gpu.upload(a, sizeof a),
                n, gpu.upload(b, sizeof b), n, &zero, result, n);
    gpu.download(c, result, sizeof c);
    for (int i = 0; i < n * n; ++i) { // column by column
        float sum = 0;
        for (int k = 0; k < n; ++k) {
            sum += a[k * n + i % n] * b[i / n * n + k];
        }
        expect_value(i, c[i], sum);
    }
}

void run_cudnn(const Library& cudnn, int device) {
    report_packed_version(reinterpret_cast<size_t (*)()>(cudnn.find(dnn::version.name))());
    if (device < 0) {
        return;
    }
    constexpr int side = 16;
    constexpr int taps = 3;
    constexpr int out = side - taps + 1;
    float image[side * side];
    float filter[taps * taps];
    float found[out * out] = {};
    fill(image, 3);
    fill(filter, 5);
    const Library driver = open_driver();
    const Device gpu(driver, device);
    void* handle = nullptr;
    void* x = nullptr;
    void* w = nullptr;
    void* y = nullptr;
    void* convolution = nullptr;
    cudnn.call(dnn::create, &handle);
    cudnn.call(dnn::create_tensor, &x);
    cudnn.call(dnn::create_tensor, &y);
    cudnn.call(dnn::create_filter, &w);
    cudnn.call(dnn::create_convolution, &convolution);
    cudnn.call(dnn::set_tensor, x, dnn::nchw, dnn::float32, 1, 1, side, side);
    cudnn.call(dnn::set_tensor, y, dnn::nchw, dnn::float32, 1, 1, out, out);
    cudnn.call(dnn::set_filter, w, dnn::float32, dnn::nchw, 1, 1, taps, taps);
    cudnn.call(dnn::set_convolution, convolution, 0, 0, 1, 1, 1, 1, dnn::cross_correlation, dnn::float32);
    size_t workspace_size = 0;
    cudnn.call(dnn::workspace_size, handle, x, w, convolution, y, dnn::implicit_gemm, &workspace_size);
    DevicePointer workspace = 0;
    driver.call(cu::allocate, &workspace, workspace_size + 1);
    void* result = gpu.upload(found, sizeof found);
    cudnn.call(dnn::forward, handle, &one, x, gpu.upload(image, sizeof image), w,
               gpu.upload(filter, sizeof filter), convolution, dnn::implicit_gemm,
               reinterpret_cast<void*>(workspace), workspace_size, &zero, y, result);
    gpu.download(found, result, sizeof found);
    for (int i = 0; i < out * out; ++i) {
        float sum = 0;
        for (int tap = 0; tap < taps * taps; ++tap) {
            sum += filter[tap] * image[(i / out + tap / taps) * side + i % out + tap % taps];
        }
        expect_value(i, found[i], sum);
    }
}

void run_nccl(const Library& nccl, int device_count) {
    int version = 0;
    nccl.call(ccl::version, &version);
    report_packed_version(version);
    constexpr int max_devices = 64;
    constexpr size_t count = 8 << 20;
    constexpr int rounds = 4;
    const int n = device_count < max_devices ? device_count : max_devices;
    if (n <= 0) {
        return;
    }
    static float values[count];
    Device gpus[max_devices];
    void* inputs[max_devices] = {};
    void* outputs[max_devices] = {};
    void* communicators[max_devices] = {};
    const Library driver = open_driver();
    for (int rank = 0; rank < n; ++rank) {
        for (size_t i = 0; i < count; ++i) {
            values[i] = static_cast<float>((rank + 1) * (i % 5));
        }
        gpus[rank] = Device(driver, rank);
        inputs[rank] = gpus[rank].upload(values, sizeof values);
        values[0] = -1; // so that even one GPU has something to change
        outputs[rank] = gpus[rank].upload(values, sizeof values);
    }
    report("collective", "%s", "yes");
    nccl.call(ccl::init_all, communicators, n, nullptr);
    double start = 0;
    for (int round = 0; round <= rounds; ++round) { // the first also connects them, and is not timed
        nccl.call(ccl::group_start);
        for (int rank = 0; rank < n; ++rank) {
            gpus[rank].make_current();
            nccl.call(ccl::all_reduce, inputs[rank], outputs[rank], count, ccl::float32, ccl::sum,
                      communicators[rank], nullptr);
        }
        nccl.call(ccl::group_end);
        for (int rank = 0; rank < n; ++rank) {
            gpus[rank].make_current();
            driver.call(cu::synchronize);
        }
        start = round == 0 ? now() : start;
    }
    const double per_second = sizeof values * rounds / (now() - start) / 1e9;
    report("bandwidth", "%.1f",
           n == 1 ? per_second : per_second * 2 * (n - 1) / n); // nccl-tests' "bus bandwidth"
    for (int rank = 0; rank < n; ++rank) {
        gpus[rank].download(values, outputs[rank], sizeof values);
        for (size_t i = 0; i < count; ++i) {
            expect_value(i, values[i], static_cast<double>(i % 5) * n * (n + 1) / 2);
        }
    }
}

} // namespace probe
