#pragma once

#include "check/probe/library.hpp"

/// The little of NVIDIA's interfaces that the probe uses. Handles are `void*` and enumerations `int`.
namespace probe {

using DevicePointer = unsigned long long;

namespace cu {
constexpr Function<unsigned> init{"cuInit"};
constexpr Function<int*> driver_version{"cuDriverGetVersion"};
constexpr Function<int*> device_count{"cuDeviceGetCount"};
constexpr Function<int*, int> device{"cuDeviceGet"};
constexpr Function<char*, int, int> device_name{"cuDeviceGetName"};
constexpr Function<int*, int, int> device_attribute{"cuDeviceGetAttribute"};
constexpr Function<size_t*, int> device_memory{"cuDeviceTotalMem_v2"};
constexpr Function<void**, int> retain_context{"cuDevicePrimaryCtxRetain"};
constexpr Function<void*> set_context{"cuCtxSetCurrent"};
constexpr Function<> synchronize{"cuCtxSynchronize"};
constexpr Function<void**, const void*, unsigned, int*, void**> load_module{"cuModuleLoadDataEx"};
constexpr Function<void**, void*, const char*> module_function{"cuModuleGetFunction"};
constexpr Function<DevicePointer*, size_t> allocate{"cuMemAlloc_v2"};
constexpr Function<DevicePointer, const void*, size_t> upload{"cuMemcpyHtoD_v2"};
constexpr Function<void*, DevicePointer, size_t> download{"cuMemcpyDtoH_v2"};
constexpr Function<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**,
                   void**>
    launch{"cuLaunchKernel"};

constexpr int capability_major = 75;
constexpr int capability_minor = 76;
} // namespace cu

/// out[i] = 3i + 7, for one block. Old enough for driver 410, and compiled by the driver for any GPU.
constexpr const char* kernel_ptx = R"(.version 6.0
.target sm_30
.address_size 64
.visible .entry fill(.param .u64 out)
{
    .reg .b32 %thread, %value;
    .reg .b64 %base, %address;
    mov.u32 %thread, %tid.x;
    mad.lo.u32 %value, %thread, 3, 7;
    ld.param.u64 %base, [out];
    cvta.to.global.u64 %base, %base;
    mad.wide.u32 %address, %thread, 4, %base;
    st.global.u32 [%address], %value;
    ret;
}
)";

} // namespace probe
