# Dumps, metrics and the gdb script, under the real tools.
tools_python = find_program('python3', required: false)
if not tools_python.found() or meson.is_cross_build() or get_option('b_sanitize') != 'none'
  subdir_done()
endif

subject = executable(
  'subject',
  ['subject.cpp', '../support/expect.cpp', '../support/refuse.cpp'],
  cpp_args: '-fomit-frame-pointer',
  dependencies: gmpsched_dep,
  include_directories: tests_include,
  override_options: ['optimization=2', 'debug=true'],
)

checks = {'dump symbols': ['Dump']}
promtool = find_program('promtool', dirs: meson.project_build_root() / 'tools', required: false)
if promtool.found()
  checks += {'metrics under promtool': ['Metrics', promtool.full_path()]}
endif
gdb = find_program('gdb', required: false)
if gdb.found()
  checks += {'gdb script': ['Debugger', gdb.full_path()]}
  # Many systems send core files to a crash reporter, or forbid them.
  writes_cores = 'grep -q "^core[^/]*$" /proc/sys/kernel/core_pattern && ulimit -c unlimited'
  if run_command('sh', '-c', writes_cores, check: false).returncode() == 0
    checks += {'gdb script on a crash': ['KernelCore', gdb.full_path()]}
  endif
endif

foreach name, arguments : checks
  test(name, tools_python, args: [files('test_tools.py'), subject, arguments], suite: 'observe', timeout: 900)
endforeach
