/* gb-shortcuts.c: gb_sampler_skip() and gb_sampler_skip_free(), in r10 and r11 alone.  The code is
 * written from its end, so its last instruction comes first here. */
#include "preload/hooks/gb-shortcuts.h"

#include "preload/log/gb-sampler.h"

#define PUT(at, opcode, operand, size) put (at, opcode, sizeof (opcode) - 1, operand, size)

static uint8_t *
put (uint8_t *end, const char *opcode, size_t length, uint64_t operand, size_t operand_size)
{
  memcpy (end - operand_size, &operand, operand_size);
  return memcpy (end - operand_size - length, opcode, length);
}

static uintptr_t
from_thread (const void *variable)
{
  return (uintptr_t) variable - (uintptr_t) __builtin_thread_pointer ();
}

static uint8_t *
write_skip (uint8_t *hooked, uint8_t *at)
{
  uintptr_t left = from_thread (&gb_thread_sampler.left);

  at = PUT (at, "\x64\x4c\x89\x1c\x25", left, 4);              /* mov %r11, left */
  at = PUT (at, "\x4d\x3b\x1a\x76", hooked - at, 1);           /* cmp (%r10), %r11; jbe */
  at = PUT (at, "\x49\xba", (uintptr_t) &gb_sampler.floor, 8); /* mov $floor, %r10 */
  at = PUT (at, "\x49\x29\xfb\x72", hooked - at, 1);           /* sub %rdi, %r11; jb */
  at = PUT (at, "\x48\x85\xff\x74", hooked - at, 1);           /* test %rdi, %rdi; jz */
  return PUT (at, "\x64\x4c\x8b\x1c\x25", left, 4);            /* mov left, %r11 */
}

static uint8_t *
write_skip_free (uint8_t *hooked, uint8_t *at)
{
  uintptr_t freed = from_thread (&gb_thread_sampler.freed);

  at = PUT (at, "\x64\x48\x09\x3c\x25", freed, 4);               /* or %rdi, freed */
  at = PUT (at, "\x43\x80\x3c\x1a\x00\x75", hooked - at, 1);     /* cmpb $0, (%r10,%r11); jne */
  at = PUT (at, "\x49\xba", (uintptr_t) gb_sampler.counts, 8);   /* mov $counts, %r10 */
  at = PUT (at, "\x49\xc1\xeb", 64 - GB_SAMPLER_BUCKET_BITS, 1); /* shr %r11 */
  at = PUT (at, "\x4c\x0f\xaf\xdf", 0, 0);                       /* imul %rdi, %r11 */
  return PUT (at, "\x49\xbb", gb_sampler_hash (1), 8);           /* mov $factor, %r11 */
}

uint8_t *
gb_shortcut_write (const GbHookSite *site, uint8_t *hooked, uint8_t *end)
{
  if (!gb_sampler_is_on () || !site->detour.clobbers_all)
    return hooked;
  if (site->signature.role == GB_ROLE_FREE)
    return write_skip_free (hooked, end);
  return site->is_innermost ? write_skip (hooked, end) : hooked;
}
