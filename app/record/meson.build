sources = files(
  'gb-capture-file.c',
  'gb-companions.c',
  'gb-drain.c',
  'gb-launch.c',
  'gb-recorder.c',
  'kernel/gb-code-file.c',
  'kernel/gb-kallsyms.c',
  'kernel/gb-kernel-recorder.c',
  'kernel/gb-perf-decoder.c',
  'kernel/gb-perf-rings.c',
  'kernel/gb-task-table.c',
  'kernel/gb-tracefs.c',
  'kernel/gb-user-stack.c',
  'snapshot/gb-anonymous.c',
  'snapshot/gb-page-set.c',
  'snapshot/gb-pagemap.c',
  'snapshot/gb-proc.c',
  'snapshot/gb-smaps.c',
  'snapshot/gb-snapshot.c',
  'snapshot/gb-survey-kernel.c',
  'snapshot/gb-survey-machine.c',
  'snapshot/gb-survey-process.c',
  'snapshot/gb-tally.c',
)

needs = [base_dep, capture_dep, symbols_dep, dependency('libtraceevent'), dependency('libdw')]
record_dep = declare_dependency(
  link_with: static_library('gb-record', sources, dependencies: needs, include_directories: app_include),
  dependencies: needs,
  include_directories: app_include,
)
