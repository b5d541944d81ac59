# A sanitizer has its own operator new, and must see every mapping and thread.
if not on_linux or get_option('b_sanitize') != 'none'
  subdir_done()
endif

faults = executable(
  'faults',
  'injection.cpp',
  'main.cpp',
  'scenarios.cpp',
  include_directories: tests_include,
  link_args: '-Wl,--wrap=mmap,--wrap=mmap64,--wrap=pthread_create',
  dependencies: gmpsched_dep,
  override_options: ['optimization=0', 'debug=false', 'b_lto=false'],
)

# Each child has a time limit of its own.
foreach resource : ['heap', 'mapping', 'thread']
  test(f'each @resource@ request fails in turn', faults, args: resource, suite: 'faults', timeout: 0)
endforeach
