project('consumer', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=plain'])

executable('app', 'app.cpp', dependencies: dependency('gmpsched'))
