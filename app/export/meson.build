sources = files(
  'dump/gb-dump-printer.c',
  'dump/gb-dump.c',
  'footprint/gb-footprint-writer.c',
  'gb-escape.c',
  'gb-export-folded.c',
  'gb-export-pprof.c',
  'gb-export-sqlite.c',
  'gb-export-tree.c',
  'gb-html.c',
  'gb-json.c',
  'gb-row-writer.c',
  'gb-text-tree.c',
  'gb-weights.c',
  'report/gb-report-charts.c',
  'report/gb-report-html.c',
  'report/gb-report-text.c',
  'report/gb-report.c',
)

needs = [analysis_dep, dependency('json-glib-1.0')]
export_dep = declare_dependency(
  link_with: static_library('gb-export', sources, dependencies: needs, include_directories: app_include),
  dependencies: needs,
  include_directories: app_include,
)
