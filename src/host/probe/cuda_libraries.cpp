#include "device.hpp"

#include <cstdlib>
#include <ctime>

namespace probe {
namespace {

constexpr float one = 1;
constexpr float zero = 0;

/// With whole numbers from -3 to 3, in an order that depends on `step`.
template <size_t count>
void fill(float (&values)[count], size_t step) {
    for (size_t i = 0; i < count; ++i) {
        values[i] = static_cast<float>(i * step % 7) - 3;
    }
}

/// cuDNN and NCCL widened their version numbers when a minor version first needed it.
void report_packed_version(size_t version) {
    const size_t per_major = version < 10000 ? 1000 : 10000;
    report("version", "%zu.%zu.%zu", version / per_major, version % per_major / 100, version % 100);
}

double seconds_now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

void check_matrix_product(const Library& cublas, int device) {
    constexpr int n = 32;
    float a[n * n]; // cuBLAS stores a matrix column by column
    float b[n * n];
    float c[n * n] = {};
    fill(a, 3);
    fill(b, 5);
    const Library driver = open_driver();
    const Device gpu(driver, device);
    void* c_on_gpu = gpu.upload(c, sizeof c);
    void* handle = nullptr;
    cublas.call(blas::create, &handle);
    void* a_on_gpu = gpu.upload(a, sizeof a);
    void* b_on_gpu = gpu.upload(b, sizeof b);
    cublas.call(blas::product, handle, blas::as_it_is, blas::as_it_is, n, n, n, &one, a_on_gpu, n, b_on_gpu,
                n, &zero, c_on_gpu, n);
    gpu.download(c, c_on_gpu, sizeof c);
    for (int i = 0; i < n * n; ++i) {
        const int row = i % n;
        const int column = i / n;
        float sum = 0;
        for (int k = 0; k < n; ++k) {
            sum += a[k * n + row] * b[column * n + k];
        }
        expect_value(i, c[i], sum);
    }
}

// The convolution is of one square image with one channel.
constexpr int image_side = 16;
constexpr int filter_side = 3;
constexpr int output_side = image_side - filter_side + 1;

/// cuDNN's handle and descriptors for it.
struct Convolution {
    void* handle = nullptr;
    void* image = nullptr;
    void* filter = nullptr;
    void* output = nullptr;
    void* operation = nullptr;
};

Convolution describe_convolution(const Library& cudnn) {
    constexpr int padding = 0;
    constexpr int stride = 1;
    constexpr int dilation = 1;
    Convolution convolution;
    cudnn.call(dnn::create, &convolution.handle);
    cudnn.call(dnn::create_tensor, &convolution.image);
    cudnn.call(dnn::create_tensor, &convolution.output);
    cudnn.call(dnn::create_filter, &convolution.filter);
    cudnn.call(dnn::create_convolution, &convolution.operation);
    cudnn.call(dnn::set_tensor, convolution.image, dnn::nchw, dnn::float32, 1, 1, image_side, image_side);
    cudnn.call(dnn::set_tensor, convolution.output, dnn::nchw, dnn::float32, 1, 1, output_side, output_side);
    cudnn.call(dnn::set_filter, convolution.filter, dnn::float32, dnn::nchw, 1, 1, filter_side, filter_side);
    cudnn.call(dnn::set_convolution, convolution.operation, padding, padding, stride, stride, dilation,
               dilation, dnn::cross_correlation, dnn::float32);
    return convolution;
}

/// One value of the output, computed on the CPU.
float convolve_at(const float* image, const float* filter, int row, int column) {
    float sum = 0;
    for (int i = 0; i < filter_side; ++i) {
        for (int j = 0; j < filter_side; ++j) {
            sum += filter[i * filter_side + j] * image[(row + i) * image_side + column + j];
        }
    }
    return sum;
}

void check_convolution(const Library& cudnn, int device) {
    float image[image_side * image_side];
    float filter[filter_side * filter_side];
    float output[output_side * output_side] = {};
    fill(image, 3);
    fill(filter, 5);
    const Library driver = open_driver();
    const Device gpu(driver, device);
    const Convolution convolution = describe_convolution(cudnn);

    size_t workspace_size = 0;
    cudnn.call(dnn::workspace_size, convolution.handle, convolution.image, convolution.filter,
               convolution.operation, convolution.output, dnn::implicit_gemm, &workspace_size);
    DevicePointer workspace = 0;
    driver.call(cu::allocate, &workspace, workspace_size + 1); // the driver refuses a size of 0

    void* output_on_gpu = gpu.upload(output, sizeof output);
    void* image_on_gpu = gpu.upload(image, sizeof image);
    void* filter_on_gpu = gpu.upload(filter, sizeof filter);
    cudnn.call(dnn::forward, convolution.handle, &one, convolution.image, image_on_gpu, convolution.filter,
               filter_on_gpu, convolution.operation, dnn::implicit_gemm, reinterpret_cast<void*>(workspace),
               workspace_size, &zero, convolution.output, output_on_gpu);
    gpu.download(output, output_on_gpu, sizeof output);
    for (int i = 0; i < output_side * output_side; ++i) {
        expect_value(i, output[i], convolve_at(image, filter, i / output_side, i % output_side));
    }
}

constexpr int max_ranks = 64;
constexpr size_t reduced_count = 8 << 20;
constexpr size_t reduced_period = 5;
/// One rank's values, on their way to or from its GPU. They are too large for the stack.
float rank_values[reduced_count];

/// The GPUs of an all-reduce, and what each holds.
struct Ranks {
    int count = 0;
    Device gpus[max_ranks];
    void* inputs[max_ranks] = {};
    void* outputs[max_ranks] = {};
    void* communicators[max_ranks] = {};
};

void upload_inputs(const Library& driver, Ranks& ranks) {
    for (int rank = 0; rank < ranks.count; ++rank) {
        for (size_t i = 0; i < reduced_count; ++i) {
            rank_values[i] = static_cast<float>((rank + 1) * (i % reduced_period));
        }
        ranks.gpus[rank] = Device(driver, rank);
        ranks.inputs[rank] = ranks.gpus[rank].upload(rank_values, sizeof rank_values);
        rank_values[0] = -1; // so that even one GPU has something to change
        ranks.outputs[rank] = ranks.gpus[rank].upload(rank_values, sizeof rank_values);
    }
}

/// Returns when every GPU has finished.
void all_reduce(const Library& nccl, const Library& driver, const Ranks& ranks) {
    nccl.call(ccl::group_start);
    for (int rank = 0; rank < ranks.count; ++rank) {
        ranks.gpus[rank].make_current();
        nccl.call(ccl::all_reduce, ranks.inputs[rank], ranks.outputs[rank], reduced_count, ccl::float32,
                  ccl::sum, ranks.communicators[rank], nullptr);
    }
    nccl.call(ccl::group_end);
    for (int rank = 0; rank < ranks.count; ++rank) {
        ranks.gpus[rank].make_current();
        driver.call(cu::synchronize);
    }
}

/// In GB/s. With several GPUs, it is what nccl-tests calls the bus bandwidth.
double measure_bandwidth(const Library& nccl, const Library& driver, const Ranks& ranks) {
    constexpr int rounds = 4;
    const double start = seconds_now();
    for (int round = 0; round < rounds; ++round) {
        all_reduce(nccl, driver, ranks);
    }
    const double bandwidth = sizeof rank_values * rounds / (seconds_now() - start) / 1e9;
    if (ranks.count == 1) {
        return bandwidth;
    }
    return bandwidth * 2 * (ranks.count - 1) / ranks.count;
}

void expect_sums(const Ranks& ranks) {
    const int sum_of_factors = ranks.count * (ranks.count + 1) / 2;
    for (int rank = 0; rank < ranks.count; ++rank) {
        ranks.gpus[rank].download(rank_values, ranks.outputs[rank], sizeof rank_values);
        for (size_t i = 0; i < reduced_count; ++i) {
            expect_value(i, rank_values[i], static_cast<double>(i % reduced_period) * sum_of_factors);
        }
    }
}

void check_all_reduce(const Library& nccl, int device_count) {
    Ranks ranks;
    ranks.count = device_count < max_ranks ? device_count : max_ranks;
    const Library driver = open_driver();
    upload_inputs(driver, ranks);
    report("collective", "%s", "yes");
    nccl.call(ccl::init_all, ranks.communicators, ranks.count, nullptr);
    all_reduce(nccl, driver, ranks); // the first one also connects the GPUs, so it is not timed
    const double bandwidth = measure_bandwidth(nccl, driver, ranks);
    report("bandwidth", "%.1f", bandwidth);
    expect_sums(ranks);
}

} // namespace

void run_cublas(const Library& cublas, int device) {
    int version[3] = {};
    for (int field = 0; field < 3; ++field) {
        cublas.call(blas::property, field, &version[field]);
    }
    report("version", "%d.%d.%d", version[0], version[1], version[2]);
    if (device != no_device) {
        check_matrix_product(cublas, device);
    }
}

void run_cudnn(const Library& cudnn, int device) {
    const auto get_version = reinterpret_cast<size_t (*)()>(cudnn.find(dnn::version.name));
    report_packed_version(get_version());
    if (device != no_device) {
        check_convolution(cudnn, device);
    }
}

void run_nccl(const Library& nccl, int device_count) {
    // Before 2.13, NCCL tells the cause of an error only by printing it.
    const char* level = std::getenv("NCCL_DEBUG");
    if (level == nullptr || std::strcmp(level, "VERSION") == 0) {
        static char setting[] = "NCCL_DEBUG=WARN";
        putenv(setting);
    }
    int version = 0;
    nccl.call(ccl::version, &version);
    report_packed_version(version);
    if (device_count > 0) {
        check_all_reduce(nccl, device_count);
    }
}

} // namespace probe
