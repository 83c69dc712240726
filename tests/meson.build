test_helpers = files(
  'lib/gb-model.c',
  'lib/gb-test.c',
  'lib/gb-tsan.c',
)
test_library = static_library('gb-test', test_helpers, dependencies: engine)

foreach name : [
  'test-analysis',
  'test-binaries',
  'test-budget',
  'test-capture',
  'test-details',
  'test-document',
  'test-draw',
  'test-elf',
  'test-escape',
  'test-format',
  'test-headroom',
  'test-input',
  'test-kernel-events',
  'test-output',
  'test-overview',
  'test-pdb',
  'test-pivot',
  'test-presets',
  'test-query',
  'test-resident',
  'test-save-faults',
  'test-sql',
  'test-stack-rules',
  'test-store',
  'test-text-import',
  'test-threads',
  'test-user-stack',
  'test-worker',
  'test-xca',
]
  program = executable(name, 'unit' / name + '.c', link_with: test_library, dependencies: engine)
  test(name, program,
    env: {'G_TEST_SRCDIR': meson.current_source_dir(), 'G_TEST_BUILDDIR': meson.current_build_dir()},
    protocol: 'tap',
    timeout: 300,
  )
endforeach

subdir('bench')
subdir('fuzz')
