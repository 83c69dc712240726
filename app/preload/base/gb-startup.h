/* gb-startup.h: what the kernel gave the program as it started. */
#pragma once

#include "preload/base/gb-base.h"

#include <link.h>

#pragma GCC visibility push(hidden)

typedef struct
{
  int argc;
  char **argv;
  char **environment; /* to be read before the program runs */
  const ElfW (Phdr) * segments;
  size_t n_segments;
  uintptr_t vdso;
  size_t page_size;
  bool is_secure;
  bool is_run_by_loader; /* as in "ld.so ./program" */
  pthread_t main_thread; /* 0 if the library came later */
  uintptr_t stack_top;
  uintptr_t stack_floor; /* the main thread's stack never grows below this */
  char name[1024];       /* that it was run by */
} GbStartup;

extern GbStartup gb_startup;

/* False unless the program is starting, and is invited to a recording. */
bool gb_startup_read (int argc, char **argv, char **environment);

/* For a program that has been running: all but the arguments and the environment. */
void gb_startup_ask (void);

/* The value of the variable that @entry sets, if @prefix is its name and "="; or NULL. */
const char *gb_startup_match (const char *entry, const char *prefix);
const char *gb_startup_get_variable (const char *prefix);

#pragma GCC visibility pop
