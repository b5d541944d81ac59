# What `meson install` puts in place. Nothing is compiled, so the package files go under datadir.
include_dir = get_option('includedir')
data_dir = get_option('datadir')
cmake_dir = data_dir / 'cmake' / 'gmpsched'

# The gdb script is among the headers.
install_subdir(
  meson.project_source_root() / 'include' / 'gmpsched',
  install_dir: include_dir,
  exclude_directories: 'gdb/__pycache__',
)

# There is no -std here, since it would override a program's choice of a later standard.
import('pkgconfig').generate(
  name: 'gmpsched',
  description: 'Go\'s GMP scheduler as a header-only C++20 library',
  extra_cflags: ['-pthread', gmpsched_args],
  libraries: '-pthread',
  install_dir: data_dir / 'pkgconfig',
)

# The CMake package finds the headers from its own place, so that the prefix can be moved.
fs = import('fs')
if fs.is_absolute(cmake_dir) or fs.is_absolute(include_dir)
  headers = get_option('prefix') / include_dir
else
  headers = '${CMAKE_CURRENT_LIST_DIR}'
  foreach level : cmake_dir.split('/')
    headers = headers / '..'
  endforeach
  headers = headers / include_dir
endif

foreach name : ['gmpschedConfig.cmake', 'gmpschedConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {'HEADERS': headers, 'OPTIONS': ';'.join(gmpsched_args), 'VERSION': meson.project_version()},
    install_dir: cmake_dir,
  )
endforeach
