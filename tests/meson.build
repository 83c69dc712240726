test_helpers = files(
  'lib/gb-model.c',
  'lib/gb-test.c',
  'lib/gb-tsan.c',
)
test_library = static_library('gb-test', test_helpers, dependencies: engine)

here = meson.current_source_dir()
test_environment = {
  'G_TEST_SRCDIR': here,
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'G_SLICE': 'always-malloc',
  # Meson's default has every block filled, which makes some tests four times slower.  ASan does that job.
  'MALLOC_PERTURB_': '0',
  'ASAN_OPTIONS': 'fast_unwind_on_malloc=0:malloc_context_size=8',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + here / 'lib/lsan.supp',
  'TSAN_OPTIONS': 'suppressions=' + here / 'lib/tsan.supp',
}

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
  'test-leaps',
  'test-live-set',
  'test-names',
  'test-output',
  'test-overview',
  'test-pdb',
  'test-pivot',
  'test-presets',
  'test-query',
  'test-range-map',
  'test-reading',
  'test-resident',
  'test-save-faults',
  'test-scan',
  'test-sql',
  'test-stack-rules',
  'test-store',
  'test-tape',
  'test-text-import',
  'test-threads',
  'test-user-stack',
  'test-worker',
  'test-xca',
]
  program = executable(name, 'unit' / name + '.c', link_with: test_library, dependencies: engine)
  test(name, program, args: '--tap', env: test_environment, protocol: 'tap', timeout: 1800)
endforeach

subdir('bench')
subdir('fuzz')
