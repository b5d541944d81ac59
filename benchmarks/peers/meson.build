# Each is built where its library is found.
peers = {
  'boost_fiber': dependency('boost', modules: ['fiber', 'context'], required: false, include_type: 'system'),
  'tbb': dependency('tbb', required: false, include_type: 'system'),
}
foreach name, library : peers
  if library.found()
    peer = executable(name, name + '.cpp', dependencies: [library, dependency('threads')])
    test('peer_' + name, peer, args: ['spawn', '0.01'], suite: 'benchmarks')
  endif
endforeach
