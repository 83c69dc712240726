sources = files(
  'gb-candidates.c',
  'gb-destination.c',
  'gb-print.c',
  'gb-question.c',
  'gb-recording.c',
  'gb-scan-source.c',
  'gb-take-snapshot.c',
  'live/gb-growing-file.c',
  'live/gb-live-host.c',
)

needs = [document_dep, draw_dep, record_dep]
workflow_dep = declare_dependency(
  link_with: static_library('gb-workflow', sources, dependencies: needs, include_directories: app_include),
  dependencies: needs,
  include_directories: app_include,
)
