/* gb-libunwind.c: opens libunwind privately, since linking it would put its exception handling in
 * front of libgcc's. */
#include "preload/unwind/gb-libunwind.h"

#include "preload/arch/gb-arch.h"
#include "preload/base/gb-system.h"

#include <dlfcn.h>
#include <errno.h>

#pragma weak dlopen
#pragma weak dlsym
#pragma weak dlerror
#pragma weak __errno_location

typedef int (*Backtrace) (uintptr_t *addresses, int limit);

__thread bool gb_in_libunwind;
static Backtrace backtrace;

bool
gb_libunwind_load (void)
{
  uintptr_t addresses[2];
  void *library;

  gb_in_libunwind = true;
  library = dlopen ("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
  backtrace = library != NULL ? (Backtrace) dlsym (library, "unw_backtrace") : NULL;
  while (dlerror () != NULL)
    ;
  /* Its first call takes the loader's locks, so get that over. */
  gb_libunwind_backtrace (addresses, GB_COUNT (addresses));
  gb_in_libunwind = false;
  return backtrace != NULL;
}

int
gb_libunwind_backtrace (uintptr_t *addresses, int limit)
{
  uint64_t mask;
  int saved, n;

  if (backtrace == NULL)
    return 0;
  saved = errno;
  mask = gb_block_signals ();
  gb_in_libunwind = true;
  GB_KEEPING_VECTORS (n = backtrace (addresses, limit));
  gb_in_libunwind = false;
  gb_restore_signals (mask);
  errno = saved;
  return n;
}
