subdir('blame')
subdir('presets')

datadir = get_option('datadir')

install_man('goldbar.1')
install_data('goldbar.bash', rename: 'goldbar', install_dir: datadir / 'bash-completion/completions')
subdir('example')

# What follows leads a desktop to the window.
if not get_option('gui')
  subdir_done()
endif

# The schema is private to the window, which finds it in a build folder and under any prefix.
schemas = custom_target(
  input: application_id + '.gschema.xml',
  output: 'gschemas.compiled',
  command: [find_program('glib-compile-schemas'), '--strict', '--targetdir=@OUTDIR@', '@CURRENT_SOURCE_DIR@'],
  install: true,
  install_dir: datadir / 'goldbar',
)

install_data('icons' / application_id + '.svg', install_dir: datadir / 'icons/hicolor/scalable/apps')
install_data('icons' / application_id + '-symbolic.svg', install_dir: datadir / 'icons/hicolor/symbolic/apps')

# The template's suffix, the installed suffix, the syntax and the folder.
foreach file : [
  ['.desktop.in', '.desktop', 'desktop', 'applications'],
  ['.metainfo.xml.in', '.metainfo.xml', 'xml', 'metainfo'],
  ['.mime.xml.in', '.xml', 'xml', 'mime/packages'],
]
  i18n.merge_file(
    input: application_id + file[0],
    output: application_id + file[1],
    type: file[2],
    po_dir: '../po',
    install: true,
    install_dir: datadir / file[3],
  )
endforeach

gnome.post_install(
  gtk_update_icon_cache: find_program('gtk4-update-icon-cache', 'gtk-update-icon-cache', required: false).found(),
  update_desktop_database: find_program('update-desktop-database', required: false).found(),
  update_mime_database: find_program('update-mime-database', required: false).found(),
)
