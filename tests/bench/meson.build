executable('queries', 'queries.c', dependencies: engine)
executable('replay', 'replay.c', dependencies: engine)
executable('shapes', 'shapes.c', c_args: ['-O2', '-g'], override_options: ['b_sanitize=none'])
if get_option('gui')
  shared_module('frames', 'frames.c', dependencies: dependency('gtk4'))
endif
