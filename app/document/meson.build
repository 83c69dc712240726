sources = files(
  'gb-cache.c',
  'gb-document.c',
  'gb-worker.c',
  'live/gb-live-link.c',
  'options/gb-presets.c',
  'options/gb-view-command.c',
  'options/gb-view-options.c',
  'symbolize/gb-namer.c',
  'symbolize/gb-symbolize-batch.c',
  'symbolize/gb-symbolize-elf.c',
  'symbolize/gb-symbolize-late.c',
  'symbolize/gb-symbolize-paths.c',
  'symbolize/gb-symbolize-pdb.c',
)

needs = [import_dep, symbols_dep, analysis_dep, settings_dep]
document_dep = declare_dependency(
  link_with: static_library('gb-document', sources + preset_resources, dependencies: needs, include_directories: app_include),
  dependencies: needs,
  include_directories: app_include,
)
