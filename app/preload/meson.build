install_headers('../include/goldbar.h', '../include/pixmemory.h', subdir: 'goldbar')

import('pkgconfig').generate(
  name: 'goldbar',
  description: 'Headers that report custom allocators and marks to Goldbar',
  subdirs: 'goldbar',
  install_dir: get_option('datadir') / 'pkgconfig',
)

preload_sources = files(
  'arch/gb-thunks.c',
  'base/gb-bytes.c',
  'base/gb-glibc.c',
  'base/gb-maps-file.c',
  'base/gb-own-memory.c',
  'base/gb-startup.c',
  'base/gb-system.c',
  'hooks/gb-bind.c',
  'hooks/gb-code-writer.c',
  'hooks/gb-commit.c',
  'hooks/gb-custom.c',
  'hooks/gb-endings.c',
  'hooks/gb-exec.c',
  'hooks/gb-heap.c',
  'hooks/gb-loader.c',
  'hooks/gb-patch.c',
  'hooks/gb-sandbox.c',
  'hooks/gb-start.c',
  'hooks/gb-system-calls.c',
  'hooks/gb-tasks.c',
  'log/gb-mappings.c',
  'log/gb-modules.c',
  'log/gb-plans.c',
  'log/gb-process.c',
  'log/gb-stack-table.c',
  'log/gb-thread-log.c',
  'stream/gb-buffers.c',
  'stream/gb-link.c',
  'stream/gb-members.c',
  'stream/gb-stream.c',
  'unwind/gb-cfi.c',
  'unwind/gb-libunwind.c',
  'unwind/gb-readable.c',
  'unwind/gb-rules.c',
  'unwind/gb-stack-guess.c',
  'unwind/gb-unwinder.c',
)
if host_machine.cpu_family() == 'x86_64'
  preload_sources += files('arch/gb-x86-64.c', 'unwind/gb-full-unwind.c')
endif

# This library lives inside other people's programs, under the rules in base/gb-base.h.
preload = shared_module('goldbar-preload', preload_sources, seccomp_source,
  include_directories: app_include,
  c_args: cc.get_supported_arguments(
    '-O2',
    '-U_FORTIFY_SOURCE',
    '-fasynchronous-unwind-tables',
    '-fcf-protection=none',
    '-fno-reorder-blocks-and-partition',
    '-fno-sanitize=all',
    '-fno-stack-protector',
    '-fno-tree-loop-distribute-patterns',
    '-ftls-model=initial-exec',
    '-mgeneral-regs-only',
    '-mno-outline-atomics',
  ),
  link_args: [
    '-nostdlib',
    '-fno-sanitize=all',
    '-Wl,--build-id,-z,now,-z,nodelete,-z,initfirst',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  ],
  link_depends: 'exports.map',
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false'],
  install: true,
  install_dir: get_option('libdir') / 'goldbar',
)
