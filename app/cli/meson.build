cli_sources = files(
  'gb-cli-help.c',
  'gb-cli-messages.c',
  'gb-cli-print.c',
  'gb-cli-report.c',
  'gb-cli.c',
  'gb-cmd-check.c',
  'gb-cmd-diff.c',
  'gb-cmd-dump.c',
  'gb-cmd-export.c',
  'gb-cmd-footprint.c',
  'gb-cmd-graph.c',
  'gb-cmd-import.c',
  'gb-cmd-info.c',
  'gb-cmd-list.c',
  'gb-cmd-report.c',
  'gb-cmd-snapshot.c',
  'gb-cmd-sql.c',
  'gb-cmd-table.c',
  'gb-main.c',
  'record/gb-cmd-record.c',
  'record/gb-record-interrupt.c',
  'record/gb-record-signals.c',
  'window/gb-cli-window.c',
  'window/gb-cmd-open.c',
)

if host_machine.cpu_family() == 'x86_64'
  late_libraries = []
  foreach package, name : {
    'cairo': 'cairo',
    'icu-i18n': 'icui18n',
    'icu-uc': 'icuuc',
    'libarchive': 'archive',
    'pango': 'pango-1.0',
    'pangocairo': 'pangocairo-1.0',
  }
    late_libraries += dependency(package).get_variable('libdir') / 'lib' + name + '.so'
  endforeach
  cli_sources += [
    files('late/gb-late.c'),
    custom_target(
      input: [base_library, symbols_library, draw_library],
      output: 'late-functions.h',
      command: [find_program('late/list-functions.py'), late_libraries, '@INPUT@'],
      capture: true,
    ),
  ]
endif
