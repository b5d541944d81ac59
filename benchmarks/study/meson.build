# It holds 25 schedulers, so it is built only when asked for, and without debug information.
executable(
  'study',
  'main.cpp',
  'probes.cpp',
  'questions.cpp',
  'real_schedulers.cpp',
  'simulated_schedulers.cpp',
  include_directories: include_directories('../../examples'),
  dependencies: gmpsched_dep,
  override_options: ['debug=false'],
  build_by_default: false,
)
