/* gb-startup.c: reads the arguments, environment and auxiliary vector from the first stack. */
#include "preload/base/gb-startup.h"

#include "preload/base/gb-system.h"

#include <sys/resource.h>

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

void
gb_startup_read (int argc, char **argv, char **environment)
{
  struct rlimit limit = { .rlim_cur = 8 << 20 };
  char **end = environment;

  gb_startup.argc = argc;
  gb_startup.argv = argv;
  gb_startup.environment = environment;
  while (*end != NULL)
    end++;
  /* The loader leaves a hole for each variable that it removes. */
  while (*end == NULL)
    end++;
  for (const ElfW (auxv_t) *entry = (const void *) end; entry->a_type != AT_NULL; entry++)
    read_entry (entry);

  gb_syscall (SYS_prlimit64, 0, RLIMIT_STACK, 0, (long) &limit);
  gb_startup.stack_top = (uintptr_t) argv;
  gb_startup.stack_floor = gb_startup.stack_top - GB_LEAST (limit.rlim_cur, LARGEST_STACK);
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
