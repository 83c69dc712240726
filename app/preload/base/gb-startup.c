/* gb-startup.c: reads the arguments, environment and auxiliary vector from the first stack. */
#include "preload/base/gb-startup.h"

#include "preload/base/gb-glibc.h"
#include "preload/base/gb-system.h"

#include <sys/auxv.h>
#include <sys/resource.h>

#pragma weak getauxval

#define LARGEST_STACK ((uint64_t) 1 << 30)

GbStartup gb_startup;

static void
read_entry (const ElfW (auxv_t) * entry)
{
  uintptr_t value = entry->a_un.a_val;

  switch (entry->a_type)
    {
    case AT_PHDR:
      gb_startup.segments = (const void *) value;
      break;
    case AT_PHNUM:
      gb_startup.n_segments = value;
      break;
    case AT_SYSINFO_EHDR:
      gb_startup.vdso = value;
      break;
    case AT_PAGESZ:
      gb_startup.page_size = value;
      break;
    case AT_SECURE:
      gb_startup.is_secure = value != 0;
      break;
    case AT_BASE:
      gb_startup.is_run_by_loader = value == 0;
      break;
    case AT_EXECFN:
      memcpy (gb_startup.name, (const char *) value,
              strnlen ((const char *) value, sizeof gb_startup.name - 1));
      break;
    default:
      break;
    }
}

static void
find_stack (uintptr_t top)
{
  struct rlimit limit = { .rlim_cur = 8 << 20 };

  gb_syscall (SYS_prlimit64, 0, RLIMIT_STACK, 0, (long) &limit);
  gb_startup.stack_top = top & -8ul;
  gb_startup.stack_floor = gb_startup.stack_top - GB_LEAST (limit.rlim_cur, LARGEST_STACK);
}

bool
gb_startup_read (int argc, char **argv, char **environment)
{
  char **end = environment;

  /* In a running program that has moved its environment, no vector follows it. */
  gb_startup.environment = environment;
  if (environment != argv + argc + 1 || gb_startup_get_variable (GB_RECORDING_VARIABLE "=") == NULL)
    return false;
  gb_startup.argc = argc;
  gb_startup.argv = argv;
  gb_startup.main_thread = gb_glibc_get_thread ();
  while (*end != NULL)
    end++;
  /* The loader leaves a hole for each variable that it removes. */
  while (*end == NULL)
    end++;
  for (const ElfW (auxv_t) *entry = (const void *) end; entry->a_type != AT_NULL; entry++)
    read_entry (entry);
  find_stack ((uintptr_t) argv);
  return true;
}

void
gb_startup_ask (void)
{
  static const int types[] = { AT_PHDR, AT_PHNUM, AT_SYSINFO_EHDR, AT_PAGESZ, AT_BASE, AT_EXECFN };

  gb_startup.argc = 0;
  gb_startup.argv = NULL;
  if (gb_startup.page_size != 0)
    return;
  for (size_t i = 0; i < GB_COUNT (types); i++)
    read_entry (&(ElfW (auxv_t)){ types[i], { getauxval (types[i]) } });
  find_stack (getauxval (AT_RANDOM));
}

const char *
gb_startup_match (const char *entry, const char *prefix)
{
  size_t length = strlen (prefix);

  return strncmp (entry, prefix, length) == 0 ? entry + length : NULL;
}

const char *
gb_startup_get_variable (const char *prefix)
{
  const char *value = NULL;

  for (char **entry = gb_startup.environment; *entry != NULL && value == NULL; entry++)
    value = gb_startup_match (*entry, prefix);
  return value;
}
