sources = files(
  'gb-settings-file.c',
  'gb-stack-tags.c',
  'gb-suppressions.c',
  'gb-wpa-preset.c',
  'gb-wpa-profile.c',
  'gb-xml.c',
)

needs = [analysis_dep]
settings_dep = declare_dependency(
  link_with: static_library('gb-settings', sources, dependencies: needs, include_directories: app_include),
  dependencies: needs,
  include_directories: app_include,
)
