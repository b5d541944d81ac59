# See docs/checking.md. Relacy switches stacks unknown to the sanitizers, and the planted faults are
# compiled and run by the test itself.
python = find_program('python3', required: false)
can_check = get_option('b_sanitize') == 'none' and not meson.is_cross_build() and python.found()
if not (can_check and cpp.has_header('relacy/relacy.hpp'))
  subdir_done()
endif

# Optimised in every build, since the checks run a million executions. Without LTO, which would
# compile it again for each planted fault.
checker = static_library(
  'checker',
  'checker.cpp',
  'command_line.cpp',
  cpp_args: '-U_FORTIFY_SOURCE', # it forbids a longjmp to another stack
  override_options: ['optimization=2', 'debug=false', 'b_lto=false'],
)

foreach name : ['lease', 'queues', 'wait_record', 'wake_up']
  checks = executable(
    name,
    name + '.cpp',
    link_with: checker,
    dependencies: gmpsched_dep,
    override_options: ['optimization=1', 'debug=false'],
  )
  test(f'interleavings of @name@', checks, suite: 'interleavings', timeout: 600)
  test(
    f'faults planted in @name@',
    python,
    args: [files('faults.py'), name, checker, cpp.cmd_array(), get_option('cpp_args'), get_option('cpp_link_args')],
    suite: 'interleavings',
    timeout: 600,
  )
endforeach
