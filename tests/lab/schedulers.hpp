// The schedulers that these tests use, each compiled once.
#pragma once

#include <gmpsched/lab.hpp>

namespace gmp = gmpsched;
namespace lab = gmp::lab;

namespace lab_test {

lab::variant real();
lab::variant simulated();
// No goroutine ever leaves the P that started it.
lab::variant simulated_without_sharing();
lab::variant simulated_with_example_policies();

// Through the template that takes schedulers as types: the first two above.
lab::results compare_real_and_simulated(const lab::plan& plan, const lab::workload& work);

}  // namespace lab_test
