config = configuration_data()
config.set_quoted('GB_VERSION', meson.project_version())
config.set_quoted('GB_APPLICATION_ID', application_id)
config.set_quoted('GETTEXT_PACKAGE', meson.project_name())
config.set_quoted('GB_BINDIR', prefix / get_option('bindir'))
config.set_quoted('GB_PKGLIBDIR', prefix / get_option('libdir') / 'goldbar')
config.set_quoted('GB_PKGDATADIR', prefix / get_option('datadir') / 'goldbar')
config.set_quoted('GB_LOCALEDIR', prefix / get_option('localedir'))
# Where libxxhash can choose wider vectors as it runs.
config.set('GB_HAS_XXH_DISPATCH',
  meson.get_compiler('c').has_function('XXH3_64bits_withSeed_dispatch', dependencies: dependency('libxxhash')))
configure_file(output: 'config.h', configuration: config)

app_include = include_directories('.')

# Each folder is one library, and comes after those that it may include.
subdir('base')
subdir('capture')
subdir('symbols')
subdir('record')
subdir('store')
subdir('import')
subdir('analysis')
subdir('settings')
subdir('sql')
subdir('export')
subdir('draw')
subdir('document')
subdir('workflow')
subdir('preload')

engine = [workflow_dep, document_dep, sql_dep, export_dep, draw_dep]

# Both programs are built here, because goldbar looks for goldbar-gui beside itself.
subdir('cli')
goldbar = executable('goldbar', cli_sources, dependencies: engine, install: true)

if get_option('gui')
  subdir('ui')
  executable('goldbar-gui', ui_sources,
    dependencies: engine + [
      dependency('gtk4', version: '>= 4.8'),
      dependency('libadwaita-1', version: '>= 1.2'),
      dependency('gtksourceview-5'),
    ],
    link_depends: schemas,
    c_args: [
      '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
      '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
      '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
      '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
    ],
    install: true,
  )
endif
