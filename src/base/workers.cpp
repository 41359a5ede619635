#include "base/workers.hpp"

#include "base/interrupt.hpp"

#include <mutex>
#include <vector>

namespace envpack {

std::future<void> Workers::on_spare_thread(const std::function<void()>& work) {
    const auto give_back = [](std::atomic<int>* spare) { ++*spare; };
    if (m_spare-- > 0) {
        try {
            return std::async(std::launch::async, [this, work, give_back] {
                const std::unique_ptr<std::atomic<int>, decltype(give_back)> borrowed(&m_spare, give_back);
                work();
            });
        } catch (const std::system_error&) {
            // Shared servers limit each user's threads. Carry on with those that we have.
        }
    }
    give_back(&m_spare);
    return {};
}

void Workers::for_each(size_t count, const std::function<void(size_t)>& work) {
    std::atomic<size_t> next{0};
    std::mutex mutex;
    std::exception_ptr failure;
    const auto work_once = [&] {
        const size_t item = next++;
        if (item >= count) {
            return false;
        }
        try {
            throw_if_interrupted();
            work(item);
        } catch (...) {
            next = count;
            const std::lock_guard lock(mutex);
            failure = failure ? failure : std::current_exception();
        }
        return true;
    };
    const std::function<void()> help = [&] {
        while (work_once()) {
        }
    };
    std::vector<std::future<void>> helpers;
    do {
        while (next + 1 < count && helpers.size() + 1 < count) {
            auto helper = on_spare_thread(help);
            if (!helper.valid()) {
                break;
            }
            helpers.push_back(std::move(helper));
        }
    } while (work_once());
    if (!helpers.empty()) {
        ++m_spare; // this thread only waits now
        helpers.clear();
        --m_spare;
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

std::future<void> Workers::offload(std::function<void()> work) {
    auto result = on_spare_thread(work);
    if (!result.valid()) {
        std::packaged_task<void()> task(std::move(work));
        result = task.get_future();
        task();
    }
    return result;
}

} // namespace envpack
