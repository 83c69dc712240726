sources = files(
  'gb-catalog.c',
  'gb-chunk.c',
  'gb-clock.c',
  'gb-codec.c',
  'gb-encoder.c',
  'gb-format.c',
  'gb-layer.c',
  'gb-ledger.c',
  'gb-lineage.c',
  'gb-live-set.c',
  'gb-reader.c',
  'gb-schema.c',
  'gb-sentences.c',
  'gb-store.c',
  'gb-totals.c',
  'gb-writer-blocks.c',
  'gb-writer-forks.c',
  'gb-writer-ranges.c',
  'gb-writer-scans.c',
  'gb-writer-warnings.c',
  'gb-writer.c',
)

needs = [base_dep, dependency('sqlite3', version: '>= 3.40'), dependency('libxxhash')]
store_dep = declare_dependency(
  link_with: static_library('gb-store', sources, dependencies: needs, include_directories: app_include),
  dependencies: needs,
  include_directories: app_include,
)
