# The policy matrix: every distinct combination, as [queue, steal, preempt, poller].
combinations = []
sources = []
foreach queue : ['ring', 'mutex', 'chase_lev', 'global']
  # With one shared queue there is nothing to steal.
  foreach steal : queue == 'global' ? ['none'] : ['half', 'one', 'two_choice', 'none']
    # Several schedulers to a file, so that they share the cost of parsing the library.
    lines = []
    foreach preempt : ['signal', 'cooperative', 'none']
      foreach poller : pollers
        combinations += [[queue, steal, preempt, poller]]
        if '-'.join([queue, steal, preempt, poller]) != default_policies
          queue_type = queue == 'ring' ? 'ring<256>' : queue
          types = f'gmp::queue::@queue_type@, gmp::steal::@steal@, gmp::preempt::@preempt@, gmp::poller::@poller@'
          lines += f'add_combination<gmp::scheduler<@types@>>("@queue@", "@steal@", "@preempt@", "@poller@"),'
        endif
      endforeach
    endforeach
    sources += configure_file(
      input: 'combinations.cpp.in',
      output: f'@queue@_@steal@.cpp',
      configuration: {'COMBINATIONS': '\n'.join(lines)},
    )
  endforeach
endforeach

# Chooses combinations until every pair of policies is in one, taking first those that add the most
# pairs. The defaults come first in the list, so they are always chosen.
covering = []
covered = []
foreach wanted : [6, 5, 4, 3, 2, 1]
  foreach combination : combinations
    fresh = []
    foreach axes : [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]
      pair = '@0@=@1@ @2@=@3@'.format(axes[0], combination[axes[0]], axes[1], combination[axes[1]])
      if pair not in covered
        fresh += pair
      endif
    endforeach
    if fresh.length() >= wanted
      covering += '-'.join(combination)
      covered += fresh
    endif
  endforeach
endforeach

matrix = executable(
  'matrix',
  sources,
  'selection.cpp',
  link_whole: suite_libraries,
  dependencies: [support_dep, catch2_dep],
  override_options: ['optimization=1', 'debug=false'],
)

test('policy selection', matrix, args: [catch2_args, '[selection]'], suite: 'matrix', timeout: 0)
foreach combination : combinations
  name = '-'.join(combination)
  test(
    name,
    matrix,
    args: [catch2_args, '--policies', name, name in covering ? '[suite]' : '[short]'],
    suite: name in covering ? ['matrix', 'pairwise'] : 'matrix',
    priority: name in covering ? 1 : 0,
    timeout: 0,
  )
endforeach
