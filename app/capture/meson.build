# Headers only: the preload library, which may use nothing but libc, includes them too.
capture_dep = declare_dependency(include_directories: app_include)

# The launcher and the library each compile this.
seccomp_source = files('gb-seccomp.c')
