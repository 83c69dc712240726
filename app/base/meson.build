sources = files(
  'containers/gb-intern.c',
  'containers/gb-memory.c',
  'containers/gb-range-map.c',
  'containers/gb-sort.c',
  'containers/gb-strings.c',
  'gb-effort.c',
  'gb-error.c',
  'gb-program.c',
  'gb-state.c',
  'gb-units.c',
  'io/gb-charset.c',
  'io/gb-fd.c',
  'io/gb-headroom.c',
  'io/gb-input-archive.c',
  'io/gb-input-codec.c',
  'io/gb-input-folder.c',
  'io/gb-input-source.c',
  'io/gb-input.c',
  'io/gb-lines.c',
  'io/gb-output.c',
)

needs = [
  dependency('gio-unix-2.0', version: '>= 2.74'),
  dependency('threads'),
  cc.find_library('m'),
  dependency('icu-uc'),
  dependency('icu-i18n'),
  dependency('libzstd'),
  dependency('libarchive'),
  dependency('zlib'),
  dependency('liblzma'),
  cc.find_library('bz2'),
]
base_library = static_library('gb-base', sources, dependencies: needs, include_directories: app_include)
base_dep = declare_dependency(
  link_with: base_library,
  dependencies: needs,
  include_directories: app_include,
)
