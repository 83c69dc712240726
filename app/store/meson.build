sources = files(
  'gb-catalog.c',
  'gb-chunk.c',
  'gb-clock.c',
  'gb-codec.c',
  'gb-format.c',
  'gb-layer.c',
  'gb-reader.c',
  'gb-schema.c',
  'gb-sentences.c',
  'gb-store.c',
  'gb-totals.c',
  'writer/gb-encoder.c',
  'writer/gb-ledger.c',
  'writer/gb-lineage.c',
  'writer/gb-live-set.c',
  'writer/gb-writer-blocks.c',
  'writer/gb-writer-forks.c',
  'writer/gb-writer-ranges.c',
  'writer/gb-writer-reallocs.c',
  'writer/gb-writer-scans.c',
  'writer/gb-writer-warnings.c',
  'writer/gb-writer.c',
)

needs = [base_dep, dependency('sqlite3', version: '>= 3.40'), dependency('libxxhash')]
store_dep = declare_dependency(
  link_with: static_library('gb-store', sources, dependencies: needs, include_directories: app_include),
  dependencies: needs,
  include_directories: app_include,
)
