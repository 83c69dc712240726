sources = files(
  'elf/gb-binaries.c',
  'elf/gb-binary-cache.c',
  'elf/gb-build.c',
  'elf/gb-debuginfod.c',
  'elf/gb-demangle.c',
  'elf/gb-die-names.c',
  'elf/gb-dwarf-file.c',
  'elf/gb-dwarf.c',
  'elf/gb-elf-file.c',
  'elf/gb-elf.c',
  'elf/gb-mapped-code.c',
  'elf/gb-split-unit.c',
  'elf/gb-symtab.c',
  'gb-files.c',
  'gb-http.c',
  'gb-pdb-finder.c',
  'gb-spool.c',
  'gb-symbol-path.c',
  'gb-unpack.c',
  'pdb/gb-msf.c',
  'pdb/gb-msfz.c',
  'pdb/gb-pdb-ids.c',
  'pdb/gb-pdb-records.c',
  'pdb/gb-pdb-search.c',
  'pdb/gb-pdb-sites.c',
  'pdb/gb-pdb.c',
  'pdb/gb-undecorate.c',
)

needs = [
  base_dep,
  dependency('libdw'),
  dependency('libelf'),
  dependency('libdeflate'),
  cc.find_library('iberty'),
  # Loaded only when the user names a symbol server, so that other commands start sooner.
  dependency('libcurl').partial_dependency(compile_args: true),
]
symbols_dep = declare_dependency(
  link_with: static_library('gb-symbols', sources, dependencies: needs, include_directories: app_include),
  dependencies: needs,
  include_directories: app_include,
)
