/* gb-pprof-message.c: a pprof file, recognised and unpacked.
 *
 * Its strings may come last, so it is unpacked whole, into a few large blocks.
 */
#include "import/profile/gb-pprof-message-private.h"

#include "base/io/gb-headroom.h"

#define SIZE_LIMIT (512 << 20)
#define BLOCK_SIZE (1 << 20)

/* An empty message is two bytes in the file and a hundred in memory, but no real file is only
 * those. */
#define FREE_MEMORY (64 << 20)
#define MEMORY_PER_BYTE 24

/* Sets of the field numbers of a profile. */
#define MESSAGES (1u << 1 | 1u << 2 | 1u << 3 | 1u << 4 | 1u << 5 | 1u << 11)
#define NUMBERS (1u << 7 | 1u << 8 | 1u << 9 | 1u << 10 | 1u << 12 | 1u << 13 | 1u << 14 | 1u << 15)
#define BYTES (MESSAGES | 1u << 6 | 1u << 13)

static gboolean
take_varint (const guint8 **at, const guint8 *end, guint64 *value)
{
  *value = 0;
  for (guint shift = 0; *at < end && shift < 64; shift += 7)
    {
      *value |= (guint64) (**at & 0x7f) << shift;
      if (*(*at)++ < 0x80)
        return TRUE;
    }
  return FALSE;
}

/* Every message in a profile is numbers and bytes, under small field numbers. */
static gboolean
is_message (const guint8 *at, const guint8 *end)
{
  while (at < end)
    {
      guint tag = *at++;
      guint64 value;

      if (tag >> 3 == 0 || tag >> 3 > 15 || (tag & 5) != 0 || !take_varint (&at, end, &value)
          || (tag & 2 && value > (gsize) (end - at)))
        return FALSE;
      at += tag & 2 ? value : 0;
    }
  return TRUE;
}

/* There is no magic number.  The fields must be a profile's as far as the head goes, which may be
 * into the middle of one, or else for so long that chance is ruled out. */
gboolean
gb_pprof_probe (const guint8 *head, gsize length)
{
  const guint8 *at = head, *end = head + length;
  guint n_fields = 0, n_messages = 0;

  for (; at < end && n_fields < 32; n_fields++)
    {
      guint tag = *at++;
      guint field = tag < 0x80 ? 1u << (tag >> 3) : 0;
      guint64 value;

      if ((tag & 5) != 0 || !(field & (tag & 2 ? BYTES : NUMBERS)))
        return n_messages >= 4;
      if (!take_varint (&at, end, &value) || (tag & 2 && value > (gsize) (end - at)))
        return n_messages >= 2 || (n_messages > 0 && length == GB_INPUT_HEAD_SIZE);
      if (field & MESSAGES && !is_message (at, at + value))
        return n_messages >= 4;
      n_messages += field & MESSAGES && value > 0;
      at += tag & 2 ? value : 0;
    }
  return n_fields == 32 ? n_messages > 0 || head[0] == 0x32 : n_messages > 0 && n_fields > 1;
}

static void *
allocate (void *data, size_t size)
{
  GbPprofMessage *self = data;
  char *block;

  size = (size + 7) & ~(size_t) 7;
  if (size > self->allowance)
    {
      self->allowance = 0;
      return NULL;
    }
  self->allowance -= size;
  if (size > self->room || self->blocks->len == 0)
    {
      self->room = MAX (size, BLOCK_SIZE);
      if (!gb_headroom_check (NULL) || (block = g_try_malloc (self->room)) == NULL)
        {
          self->allowance = self->room = 0;
          return NULL;
        }
      g_ptr_array_add (self->blocks, block);
    }
  self->room -= size;
  return (char *) self->blocks->pdata[self->blocks->len - 1] + self->room;
}

static void
keep (void *data, void *pointer)
{
}

GbPprofMessage *
gb_pprof_message_read (GbInput *input, GError **error)
{
  g_autoptr (GBytes) bytes = gb_input_read_all (input, SIZE_LIMIT, error);
  g_autoptr (GbPprofMessage) self = NULL;
  const guint8 *data;
  gsize size;

  if (bytes == NULL)
    return NULL;
  data = g_bytes_get_data (bytes, &size);
  self = g_new0 (GbPprofMessage, 1);
  self->blocks = g_ptr_array_new_with_free_func (g_free);
  self->allowance = FREE_MEMORY + MEMORY_PER_BYTE * size;
  self->profile =
      pprof__profile__unpack (&(ProtobufCAllocator){ allocate, keep, self }, size, data);
  if (self->profile == NULL && self->allowance == 0)
    gb_fail (error, GB_ERROR_LIMIT, _ ("This pprof file needs too much memory to unpack"));
  else if (self->profile == NULL || self->profile->n_strings == 0 || self->profile->n_types == 0)
    gb_fail (error, GB_ERROR_DAMAGED, _ ("This pprof file is cut short or damaged"));
  else
    return g_steal_pointer (&self);
  return NULL;
}

void
gb_pprof_message_free (GbPprofMessage *self)
{
  g_ptr_array_unref (self->blocks);
  g_free (self);
}

char *
gb_pprof_dup_string (const Pprof__Profile *profile, guint64 index)
{
  if (index >= profile->n_strings || profile->strings[index].len == 0)
    return g_strdup ("");
  return g_utf8_make_valid ((const char *) profile->strings[index].data,
                            (gssize) profile->strings[index].len);
}
