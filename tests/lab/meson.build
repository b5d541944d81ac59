lab = executable(
  'lab',
  'compare.cpp',
  'csv.cpp',
  'example_policies.cpp',
  'schedulers.cpp',
  'workloads.cpp',
  '../support/watchdog.cpp',
  objects: unit.extract_objects('main.cpp'),
  include_directories: [tests_include, include_directories('../../examples')],
  dependencies: [gmpsched_dep, catch2_dep],
  override_options: ['optimization=0', 'debug=false'],
)

test('lab', lab, args: catch2_args, suite: 'lab', timeout: 0)
