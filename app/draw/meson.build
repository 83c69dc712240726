sources = files(
  'gb-axis.c',
  'gb-flame.c',
  'gb-painter.c',
  'gb-picture.c',
  'gb-plot.c',
  'gb-timeline.c',
)

needs = [analysis_dep, dependency('pangocairo'), dependency('cairo-svg'), dependency('cairo-pdf')]
draw_dep = declare_dependency(
  link_with: static_library('gb-draw', sources, dependencies: needs, include_directories: app_include),
  dependencies: needs,
  include_directories: app_include,
)
