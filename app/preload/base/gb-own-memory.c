/* gb-own-memory.c: hands out pieces of shared anonymous mappings, which VmData does not count.
 *
 * The mappings grow, so that thousands of threads do not use up the process's number of them.
 */
#include "preload/base/gb-own-memory.h"

#include "preload/arch/gb-arch.h"
#include "preload/base/gb-system.h"

#include <sys/mman.h>

#define RESERVE_SIZE ((size_t) 256 << 20)
#define MOST_PIECES 64 /* in one mapping */
#define UNIT GB_LARGEST_PAGE
#define LEFT_BITS 20

/* One word, so that it changes at once: the next free unit's number, and how many are left. */
static uint64_t room;
static uint32_t n_taken;
static struct
{
  void *start;
  size_t size;
} mappings[512]; /* the first of them */
static uint32_t n_mappings, n_retired;
static uint8_t *reserve;
static size_t reserve_size, reserve_used;

static void *
take_from_room (size_t units)
{
  for (uint64_t old; ((old = gb_load (&room)) & ((1 << LEFT_BITS) - 1)) >= units;)
    if (gb_swap_if (&room, old, old + (units << LEFT_BITS) - units))
      return (void *) ((old >> LEFT_BITS) * UNIT);
  return NULL;
}

static void *
take_from_new_mapping (size_t units, size_t n_pieces)
{
  size_t size = units * n_pieces * UNIT;
  long start = gb_syscall (SYS_mmap, 0, size + UNIT - 4096, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  uint64_t first = ((uint64_t) start + UNIT - 1) / UNIT;
  uint32_t place;

  if (gb_failed (start))
    return NULL;
  gb_syscall (SYS_madvise, start, size, MADV_DONTFORK);
  gb_syscall (SYS_madvise, start, size, MADV_DONTDUMP);
  if ((place = gb_add (&n_mappings, 1) - 1) < GB_COUNT (mappings))
    {
      mappings[place].start = (void *) start;
      mappings[place].size = size;
    }
  gb_store (&room, (first + units) << LEFT_BITS | (n_pieces - 1) * units);
  return (void *) (first * UNIT);
}

void *
gb_own_memory_take (size_t size)
{
  size_t units = (size + UNIT - 1) / UNIT;
  uint32_t n_pieces = gb_add (&n_taken, 1) / 8 + 1;
  void *piece = take_from_room (units);

  if (piece == NULL)
    piece = take_from_new_mapping (units, GB_LEAST (n_pieces, MOST_PIECES));
  if (piece == NULL && reserve != NULL)
    {
      size_t end = gb_add (&reserve_used, units * UNIT);

      piece = end <= reserve_size ? reserve + end - units * UNIT : NULL;
    }
  return piece;
}

void
gb_own_memory_reserve (void)
{
  for (size_t size = RESERVE_SIZE; reserve == NULL && size >= 1 << 20; size /= 4)
    {
      long start = gb_syscall (SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

      if (gb_failed (start))
        continue;
      gb_syscall (SYS_madvise, start, size, MADV_WIPEONFORK);
      gb_syscall (SYS_madvise, start, size, MADV_DONTDUMP);
      gb_syscall (SYS_madvise, start, size, MADV_NOHUGEPAGE);
      reserve_size = size;
      gb_store (&reserve, (uint8_t *) start);
    }
}

void *
gb_own_memory_get_reserve (size_t *size)
{
  *size = reserve_size;
  return reserve;
}

void
gb_own_memory_reset (void)
{
  room = 0;
  n_taken = n_mappings = n_retired = 0;
  reserve_used = 0;
}

void *
gb_own_memory_list (size_t index, size_t *size)
{
  if (index >= GB_LEAST (gb_load (&n_mappings), GB_COUNT (mappings)))
    return NULL;
  *size = mappings[index].size;
  return mappings[index].start;
}

void
gb_own_memory_retire (void)
{
  for (size_t i = 0; i < n_retired; i++)
    gb_syscall (SYS_munmap, (long) mappings[i].start, mappings[i].size);
  n_mappings = GB_LEAST (n_mappings, GB_COUNT (mappings)) - n_retired;
  memmove (mappings, mappings + n_retired, n_mappings * sizeof mappings[0]);
  n_retired = n_mappings;
  room = n_taken = 0;
}
