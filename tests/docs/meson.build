# A sample may name a result only to show its type, and may reuse a name from an earlier one.
sample_warnings = ['-Wall', '-Wextra', '-Wpedantic', '-Wconversion', '-Werror', '-Wno-unused', '-Wno-unused-parameter']

test(
  'every sample in the docs compiles',
  find_program('python3'),
  args: [files('samples.py'), meson.project_source_root(), check_syntax, sample_warnings],
  suite: 'docs',
  timeout: 600,
)
