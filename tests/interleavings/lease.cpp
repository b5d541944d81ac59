// The taking of a P: an M that enters and leaves the library, against sysmon.
//
// An M's own lease is on the real platform, so the two sides here make the calls of
// `library_call`, `attend` and `seize` on a lease of their own.
#include "gmpsched/core/lease.hpp"

#include "command_line.hpp"
#include "platform.hpp"

namespace interleavings {
namespace {

namespace request = gmpsched::core::request;

struct without_heavy_fence : platform {
  static bool heavy_fence() { return false; }
};

template <class Platform>
class seizure final : public scenario {
 public:
  static constexpr unsigned threads = 2;

  seizure() {
    if (!Platform::heavy_fence()) {
      lease_.post(request::fence);
    }
  }

  void run(unsigned thread) override {
    if (thread == 0) {
      run_goroutine();
    } else {
      lease_.post(request::give_way);
      // Twice, so that the second may meet what is left of the first challenge.
      taken_ = seize() || seize();
    }
  }

  void verify() override {
    sometimes(!taken_, "the M keeps its P");
    sometimes(taken_ && entries_ > 0, "the P is taken between two entries");
    sometimes((answered_ & request::challenged) != 0, "the M defeats a challenge");
    const unsigned requests = answered_ | lease_.answer();
    require(((requests & request::revoked) != 0) == taken_, "the M learns whether its P was taken");
    require((requests & request::give_way) != 0, "no request is lost");
  }

 private:
  void run_goroutine() {
    processor_.increment();  // an M starts inside
    lease_.leave();
    for (; entries_ < 3; ++entries_) {
      if (!lease_.enter()) {
        answered_ |= lease_.answer();
      }
      if ((answered_ & request::revoked) != 0) {
        return;
      }
      require(!taken_, "an M does not use a P that was taken");
      processor_.increment();
      lease_.leave();
    }
  }

  bool seize() {
    if (lease_.inside()) {
      return false;
    }
    require(lease_.challenge(), "a challenge needs no fence that is missing");
    if (!lease_.revoke()) {
      return false;
    }
    processor_.increment();
    return true;
  }

  gmpsched::core::basic_lease<Platform> lease_;
  plain processor_;  // stands for all that the holder of a P may touch
  unsigned answered_ = 0;
  int entries_ = 0;
  bool taken_ = false;
};

}  // namespace
}  // namespace interleavings

int main(int argc, char** argv) {
  using namespace interleavings;
  return run_checks(argc, argv,
                    {
                        check_of<seizure<platform>>("heavy_fence", {4, 3}),
                        check_of<seizure<without_heavy_fence>>("fallback", {4, 3}),
                    });
}
