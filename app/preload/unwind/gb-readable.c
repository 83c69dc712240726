/* gb-readable.c: asks the kernel about each page, and remembers the pages that were there. */
#include "preload/unwind/gb-readable.h"

#include "preload/base/gb-glibc.h"
#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"

#include <errno.h>

#define SLOTS 4096
#define PAGE_BITS 12
#define SMALLEST_STACK 16384
#define DESCRIPTOR_WORDS 224 /* glibc's struct pthread has at least so many */

static uintptr_t pages[SLOTS]; /* each page's number, plus one */
static bool is_trusted, is_used;

static bool
can_read_page (uintptr_t page)
{
  uintptr_t *slot = &pages[page % SLOTS];

  if (__atomic_load_n (slot, __ATOMIC_RELAXED) == page + 1)
    return true;
  /* The kernel reads the mask before it looks at the first argument, and refuses. */
  if (page == 0 || gb_syscall (SYS_rt_sigprocmask, -1, page << PAGE_BITS, 0, 8) != -EINVAL)
    return false;
  if (is_trusted)
    {
      is_used = true;
      gb_store (slot, page + 1);
    }
  return true;
}

bool
gb_readable (uintptr_t address, size_t size)
{
  if (address + size <= address)
    return false;
  for (uintptr_t page = address >> PAGE_BITS; page <= (address + size - 1) >> PAGE_BITS; page++)
    if (!can_read_page (page))
      return false;
  return true;
}

void
gb_readable_forget (uintptr_t start, size_t size)
{
  uintptr_t first = start >> PAGE_BITS, n = (size >> PAGE_BITS) + 1;

  for (uintptr_t i = 0; is_used && i < n && i < SLOTS; i++)
    {
      uintptr_t *slot = &pages[(first + i) % SLOTS];
      uintptr_t page = __atomic_load_n (slot, __ATOMIC_RELAXED);

      if (page != 0 && page - 1 - first < n)
        gb_store (slot, 0);
    }
}

void
gb_readable_trust (bool trusted)
{
  is_trusted = trusted;
  gb_readable_forget (0, SIZE_MAX);
}

GbStackBounds
gb_readable_find_thread_stack (void)
{
  pthread_t thread = gb_glibc_get_thread ();
  const uintptr_t *words = (const uintptr_t *) thread;

  if (gb_startup.main_thread != 0 ? thread == gb_startup.main_thread
                                  : gb_syscall (SYS_gettid, 0) == gb_syscall (SYS_getpid, 0))
    return (GbStackBounds){ gb_startup.stack_floor, gb_startup.stack_top - gb_startup.stack_floor };

  /* Any other's descriptor is at the top of its stack, and holds that stack's start and size. */
  for (int i = 0; i + 1 < DESCRIPTOR_WORDS; i++)
    if (words[i] < thread && words[i + 1] >= SMALLEST_STACK && words[i + 1] < words[i]
        && words[i] + words[i + 1] - thread < SMALLEST_STACK)
      return (GbStackBounds){ words[i], thread - words[i] };
  return (GbStackBounds){ 0 };
}
