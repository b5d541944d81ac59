// The default number of Ps: cgroup quotas in fixture trees, and Go's rounding.
#include <gmpsched/os/cgroup.hpp>
#include <gmpsched/os/cpu_count.hpp>

#include "support/catch.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <system_error>

namespace fs = std::filesystem;
using gmpsched::os::usable_cores;

namespace {

constexpr double unlimited = -1;

// A root folder with the files that the kernel would show.
class tree {
 public:
  tree(const std::string& groups, const std::string& mounts) {
    REQUIRE(::mkdtemp(root_.data()) != nullptr);
    write("/proc/self/cgroup", groups);
    write("/proc/self/mountinfo",
          "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n" + mounts);
  }
  tree(const tree&) = delete;
  tree& operator=(const tree&) = delete;

  ~tree() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
  }

  void write(const std::string& path, const std::string& text) const {
    fs::create_directories(fs::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << text;
  }

  void limit_v1(const std::string& folder, int quota, int period = 100'000) const {
    write(folder + "/cpu.cfs_quota_us", std::to_string(quota) + "\n");
    write(folder + "/cpu.cfs_period_us", std::to_string(period) + "\n");
  }

  [[nodiscard]] double quota() const {
    return gmpsched::os::cgroup_cpu_quota(root_).value_or(unlimited);
  }

 private:
  std::string root_ = (fs::temp_directory_path() / "gmpsched-cgroup-XXXXXX").string();
};

std::string v2_mount(const std::string& subtree = "/", const std::string& at = "/sys/fs/cgroup") {
  return "30 22 0:26 " + subtree + " " + at + " rw,nosuid shared:4 - cgroup2 cgroup2 rw\n";
}

std::string v1_mount(const std::string& controllers, const std::string& subtree = "/") {
  return "31 22 0:27 " + subtree + " /sys/fs/cgroup/" + controllers + " rw - cgroup cgroup rw," +
         controllers + "\n";
}

}  // namespace

TEST_CASE("v2: the quota is cpu.max over its period", "[cgroup]") {
  const tree t("0::/app\n", v2_mount());
  CHECK(t.quota() == unlimited);
  t.write("/sys/fs/cgroup/app/cpu.max", "max 100000\n");
  CHECK(t.quota() == unlimited);
  t.write("/sys/fs/cgroup/app/cpu.max", "125000 50000\n");
  CHECK(t.quota() == 2.5);
}

TEST_CASE("v2: the tightest of the group and its ancestors counts", "[cgroup]") {
  const tree t("0::/a/b/c\n", v2_mount());
  t.write("/sys/fs/cgroup/a/b/c/cpu.max", "800000 100000\n");
  t.write("/sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  t.write("/sys/fs/cgroup/a/cpu.max", "300000 100000\n");
  t.write("/sys/fs/cgroup/a/sibling/cpu.max", "100000 100000\n");
  t.write("/sys/fs/cgroup/a/b/c/child/cpu.max", "100000 100000\n");
  t.write("/sys/fs/cpu.max", "100000 100000\n");
  CHECK(t.quota() == 3);
  t.write("/sys/fs/cgroup/a/b/c/cpu.max", "50000 100000\n");
  CHECK(t.quota() == 0.5);
}

TEST_CASE("v2: in a container the group is the mount point", "[cgroup]") {
  const tree t("0::/\n", v2_mount());
  t.write("/sys/fs/cgroup/cpu.max", "400000 100000\n");
  CHECK(t.quota() == 4);
}

TEST_CASE("v2: a group outside the namespace has no quota that can be read", "[cgroup]") {
  const tree t("0::/../other\n", v2_mount());
  t.write("/sys/fs/cgroup/cpu.max", "400000 100000\n");
  CHECK(t.quota() == unlimited);
}

TEST_CASE("v2: a mount of another subtree is passed over", "[cgroup]") {
  const tree t("0::/app-2/job\n",
               v2_mount("/app", "/mnt/wrong") + v2_mount("/app-2", "/mnt/right"));
  t.write("/mnt/wrong/cpu.max", "100000 100000\n");
  t.write("/mnt/right/job/cpu.max", "600000 100000\n");
  CHECK(t.quota() == 6);
}

TEST_CASE("v2: paths may hold spaces and colons", "[cgroup]") {
  const tree t("0::/my pod/cri:1\n", v2_mount("/my\\040pod", "/mnt/my\\040groups"));
  t.write("/mnt/my groups/cri:1/cpu.max", "300000 100000\n");
  CHECK(t.quota() == 3);
}

TEST_CASE("v2: the mount may come after many others", "[cgroup]") {
  std::string mounts;
  for (int i = 0; i < 500; ++i) {
    mounts += "40 22 0:40 / /mnt/" + std::to_string(i) + " rw - tmpfs tmpfs rw\n";
  }
  const tree t("0::/\n", mounts + v2_mount());
  t.write("/sys/fs/cgroup/cpu.max", "200000 100000\n");
  CHECK(t.quota() == 2);
}

TEST_CASE("v1: the tightest of the group and its ancestors counts", "[cgroup]") {
  const tree t("5:cpuset:/other\n4:cpu,cpuacct:/a/b\n",
               v1_mount("cpuset") + v1_mount("cpu,cpuacct"));
  t.limit_v1("/sys/fs/cgroup/cpuset/a/b", 100'000);
  t.limit_v1("/sys/fs/cgroup/cpu,cpuacct/a/b", -1);
  CHECK(t.quota() == unlimited);
  t.limit_v1("/sys/fs/cgroup/cpu,cpuacct/a", 175'000, 50'000);
  CHECK(t.quota() == 3.5);
  t.limit_v1("/sys/fs/cgroup/cpu,cpuacct/a/b", 200'000);
  CHECK(t.quota() == 2);
}

TEST_CASE("v1: a container has its own subtree mounted", "[cgroup]") {
  const tree t("4:cpu:/docker/1f\n", v1_mount("cpu", "/docker/1f"));
  t.limit_v1("/sys/fs/cgroup/cpu", 150'000);
  CHECK(t.quota() == 1.5);
}

TEST_CASE("with both versions mounted, the one with the CPU controller counts", "[cgroup]") {
  const tree t("0::/app\n4:cpu:/app\n", v2_mount("/", "/sys/fs/cgroup/unified") + v1_mount("cpu"));
  t.write("/sys/fs/cgroup/unified/app/cpu.max", "700000 100000\n");
  t.limit_v1("/sys/fs/cgroup/cpu/app", 300'000);
  CHECK(t.quota() == 3);
  t.write("/proc/self/cgroup", "4:memory:/app\n0::/app\n");
  CHECK(t.quota() == 7);
}

TEST_CASE("files that are missing or make no sense set no quota", "[cgroup]") {
  const tree t("0::/\n", v2_mount());
  for (const char* const text : {"", "\n", "100000\n", "100000 0\n", "0 100000\n", "-5 100000\n",
                                 "1x 100000\n", "99999999999999999999999 1\n"}) {
    CAPTURE(text);
    t.write("/sys/fs/cgroup/cpu.max", text);
    CHECK(t.quota() == unlimited);
  }
  CHECK(tree("", "").quota() == unlimited);
  CHECK(tree("0::/\n", "cut short - \n - cgroup2\n").quota() == unlimited);
}

TEST_CASE("a quota is rounded up, to at least 2 and at most the cores", "[cgroup]") {
  CHECK(usable_cores(16, std::nullopt) == 16);
  CHECK(usable_cores(16, 4.0) == 4);
  CHECK(usable_cores(16, 4.01) == 5);
  CHECK(usable_cores(16, 1.0) == 2);
  CHECK(usable_cores(16, 0.1) == 2);
  CHECK(usable_cores(16, 15.5) == 16);
  CHECK(usable_cores(16, 1e30) == 16);
  CHECK(usable_cores(1, 0.5) == 1);
}
