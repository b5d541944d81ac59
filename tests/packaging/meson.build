# These build with the compiler alone, and run what they build.
if meson.is_cross_build()
  subdir_done()
endif

consume = find_program('consume.sh')
foreach way : ['pkg_config', 'cmake', 'git_wrap', 'archive', 'include_path']
  test(
    'a program builds by ' + way.replace('_', ' '),
    consume,
    args: [way, meson.project_source_root(), meson.project_version(), cpp.cmd_array()],
    suite: 'packaging',
    timeout: 600,
  )
endforeach
