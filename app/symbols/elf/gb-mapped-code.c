/* gb-mapped-code.c: a module known only by the part of its file that was mapped as code.
 *
 * Such a profile has no build id, but each of its frames follows a call instruction.  In another
 * build, about one in ten does.
 */
#include "symbols/elf/gb-mapped-code.h"

#define SMALLEST_PAGE 0x1000u
#define LARGEST_PAGE 0x10000u

/* One frame in so many may be no return address: a signal's, or the first of a coroutine. */
#define ODD_FRAMES 16

static gboolean
covers (const GbMappedCode *self, const GElf_Phdr *segment)
{
  return self->from + LARGEST_PAGE > segment->p_offset
         && self->from < segment->p_offset + segment->p_filesz
         && self->from + self->size < segment->p_offset + segment->p_filesz + LARGEST_PAGE;
}

gboolean
gb_mapped_code_find_shift (const GbMappedCode *self, GbElfFile *file, guint64 *shift)
{
  guint64 nearest = G_MAXUINT64;
  GElf_Phdr segment;

  for (int i = 0; gelf_getphdr (file->elf, i, &segment) != NULL; i++)
    {
      guint64 distance = MAX (self->from, segment.p_offset) - MIN (self->from, segment.p_offset);

      if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
        continue;

      /* objcopy empties the segments of a debug file and moves them, but not within their page. */
      if (segment.p_filesz < segment.p_memsz && nearest == G_MAXUINT64
          && self->size - segment.p_memsz < 2 * SMALLEST_PAGE)
        {
          nearest = G_MAXUINT64 - 1;
          *shift = (segment.p_vaddr / SMALLEST_PAGE - self->from / SMALLEST_PAGE) * SMALLEST_PAGE;
        }
      else if (segment.p_filesz >= segment.p_memsz && covers (self, &segment) && distance < nearest)
        {
          nearest = distance;
          *shift = segment.p_vaddr - segment.p_offset;
        }
    }
  return nearest != G_MAXUINT64;
}

/* E8 and 32 bits, or FF /2 with the bytes that its operand needs. */
static gboolean
follows_x86_call (const guint8 *end)
{
  for (int length = 2; length <= 7; length++)
    {
      guint mode = end[1 - length] >> 6, base = end[1 - length] & 7;
      gboolean has_index = mode != 3 && base == 4;

      if (end[-length] != 0xff || (end[1 - length] >> 3 & 7) != 2 || (has_index && length == 2))
        continue;
      base = has_index ? end[2 - length] & 7 : base;
      if (length == 2 + has_index + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0))
        return TRUE;
    }
  return end[-5] == 0xe8;
}

/* BL, or BLR with or without authentication. */
static gboolean
follows_arm_call (const guint8 *end)
{
  guint32 word = end[-4] | end[-3] << 8 | end[-2] << 16 | (guint32) end[-1] << 24;

  return word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000;
}

gboolean
gb_mapped_code_fits (const GbMappedCode *self, GbElfFile *file, const guint64 *places,
                     guint n_places)
{
  gsize size = 0;
  const guint8 *bytes = (const guint8 *) elf_rawfile (file->elf, &size);
  guint n_odd = 0;
  GElf_Ehdr header;
  guint64 shift;

  if (bytes == NULL || gelf_getehdr (file->elf, &header) == NULL
      || !gb_mapped_code_find_shift (self, file, &shift))
    return FALSE;
  for (guint i = 0; i < n_places; i++)
    if (places[i] < 8 || places[i] >= size)
      n_odd++;
    else if (header.e_machine == EM_X86_64 || header.e_machine == EM_386)
      n_odd += !follows_x86_call (bytes + places[i] + 1) && !follows_x86_call (bytes + places[i]);
    else if (header.e_machine == EM_AARCH64)
      n_odd += !follows_arm_call (bytes + ((places[i] + 1) & ~(guint64) 3));
  return n_odd <= n_places / ODD_FRAMES;
}
