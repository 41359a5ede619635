#pragma once

#include "cuda_api.hpp"

namespace probe {

/// The loaded driver, once cuInit has succeeded.
Library open_driver();

/// One GPU's primary context, which CUDA's libraries use too. The probe ends without freeing anything.
class Device {
public:
    Device() = default;
    /// Also makes it the current one.
    Device(const Library& driver, int number);

    void make_current() const { m_driver->call(cu::set_context, m_context); }
    void* upload(const void* bytes, size_t size) const;
    /// Waits for the device first.
    void download(void* bytes, void* from, size_t size) const;

private:
    const Library* m_driver = nullptr;
    void* m_context = nullptr;
};

/// Ends the probe unless they are equal. All the sums are of small integers, so they are exact.
void expect_value(size_t index, double found, double right);

/// For a command line that names no device, or no count of devices.
constexpr int no_device = -1;

/// Each reports the library's version, and then computes with it unless it is given `no_device`.
void run_cublas(const Library& cublas, int device);
void run_cudnn(const Library& cudnn, int device);
void run_nccl(const Library& nccl, int device_count);

} // namespace probe
