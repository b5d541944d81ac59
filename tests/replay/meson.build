chromium = find_program('chromium', 'chromium-browser', 'google-chrome', required: false)
python = find_program('python3', required: false)
if not chromium.found() or not python.found() or meson.is_cross_build()
  subdir_done()
endif

write_trace = executable(
  'write_trace',
  'write_trace.cpp',
  dependencies: gmpsched_dep,
  override_options: ['optimization=0', 'debug=false'],
)

test(
  'replay page',
  python,
  args: ['-B', files('test_replay.py'), chromium.full_path(), write_trace, meson.current_build_dir() / 'replay.png'],
  suite: 'simulation',
  timeout: 300,
)
