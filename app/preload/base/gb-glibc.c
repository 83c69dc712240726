/* gb-glibc.c: calls into glibc, through weak symbols. */
#include "preload/base/gb-glibc.h"

#include "preload/arch/gb-arch.h"
#include "preload/base/gb-system.h"

#include <sys/single_threaded.h>

#pragma weak _dl_find_object
#pragma weak __libc_single_threaded
#pragma weak pthread_self
#pragma weak pthread_getcpuclockid

int (*gb_glibc_clock) (clockid_t clock, struct timespec *now);

bool
gb_glibc_is_usable (void)
{
  return _dl_find_object != NULL && &__libc_single_threaded != NULL;
}

bool
gb_glibc_find_object (uintptr_t address, struct dl_find_object *object)
{
  int result;

  GB_KEEPING_VECTORS (result = _dl_find_object ((void *) address, object));
  return result == 0;
}

struct link_map *
gb_glibc_get_own_map (void)
{
  static struct link_map *map;
  struct dl_find_object object;

  if (map == NULL && gb_glibc_find_object ((uintptr_t) gb_glibc_get_own_map, &object))
    map = object.dlfo_link_map;
  return map;
}

bool
gb_glibc_is_single_threaded (void)
{
  return __libc_single_threaded;
}

pthread_t
gb_glibc_get_thread (void)
{
  return pthread_self ();
}

uint32_t
gb_glibc_get_tid (pthread_t thread)
{
  clockid_t clock;
  int result;

  /* The kernel's number for a thread's clock is the complement of its id, above three type bits. */
  GB_KEEPING_VECTORS (result = pthread_getcpuclockid (thread, &clock));
  return result == 0 ? ~(clock >> 3) : 0;
}

uint64_t
gb_glibc_get_time (void)
{
  struct timespec now = { 0 };

  /* glibc's asks the kernel too, when the clock cannot be read from outside it. */
  if (gb_glibc_clock != NULL
      && (gb_denied == 0
          || (!(gb_denied & GB_DENY_COUNTER) && gb_system_allows (SYS_clock_gettime))))
    gb_glibc_clock (CLOCK_MONOTONIC, &now);
  else
    gb_syscall (SYS_clock_gettime, CLOCK_MONOTONIC, (long) &now);
  return (uint64_t) now.tv_sec * 1000000000 + now.tv_nsec;
}
