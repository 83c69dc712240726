/* gb-intern.c: a hash index that keeps the records of a GArray distinct.
 *
 * Open addressing.  A slot keeps the record's hash, so that neither a miss nor growth has to touch
 * the records, which are seldom in the processor's cache.
 */
#include "base/containers/gb-intern.h"

#include "base/containers/gb-memory.h"

#include <string.h>

typedef struct
{
  guint32 hash;
  guint32 index; /* 0: empty */
} Slot;

struct GbIntern
{
  GArray *records;
  gsize record_size;
  gsize n_words;
  Slot *slots;
  gsize mask;
  gsize used;
};

static inline guint32
word_at (const void *record, gsize i)
{
  guint32 word;

  memcpy (&word, (const char *) record + 4 * i, 4);
  return word;
}

static inline guint32
hash_record (const GbIntern *self, const void *record)
{
  guint64 hash = 0;

  for (gsize i = 0; i < self->n_words; i++)
    hash = ((hash << 23 | hash >> 41) ^ word_at (record, i)) * 0x9e3779b97f4a7c15u;
  return hash >> 32;
}

static inline Slot *
probe (const GbIntern *self, const void *record, guint32 hash)
{
  for (gsize at = hash & self->mask;; at = (at + 1) & self->mask)
    {
      Slot *slot = &self->slots[at];
      const char *other;
      gsize same = 0;

      if (slot->index == 0)
        return slot;
      if (slot->hash != hash)
        continue;
      other = self->records->data + slot->index * self->record_size;
      while (same < self->n_words && word_at (record, same) == word_at (other, same))
        same++;
      if (same == self->n_words)
        return slot;
    }
}

static void
grow (GbIntern *self)
{
  gsize mask = self->mask * 2 + 1;
  Slot *slots = gb_new_large0 (Slot, mask + 1);

  for (gsize i = 0; i <= self->mask; i++)
    if (self->slots[i].index != 0)
      {
        gsize at = self->slots[i].hash & mask;

        while (slots[at].index != 0)
          at = (at + 1) & mask;
        slots[at] = self->slots[i];
      }
  g_free (self->slots);
  self->slots = slots;
  self->mask = mask;
}

GbIntern *
gb_intern_new (GArray *records, gsize key_size)
{
  GbIntern *self = g_new0 (GbIntern, 1);

  self->records = records;
  self->record_size = g_array_get_element_size (records);
  self->n_words = key_size / 4;
  self->mask = 63;
  self->slots = g_new0 (Slot, self->mask + 1);
  return self;
}

void
gb_intern_free (GbIntern *self)
{
  g_free (self->slots);
  g_free (self);
}

guint32
gb_intern_add (GbIntern *self, const void *record)
{
  guint32 hash = hash_record (self, record);
  Slot *slot = probe (self, record, hash);
  guint32 index = self->records->len;

  if (G_LIKELY (slot->index != 0))
    return slot->index;

  g_array_append_vals (self->records, record, 1);
  *slot = (Slot){ hash, index };
  if (++self->used > self->mask / 8 * 5)
    grow (self);
  return index;
}

guint32
gb_intern_find (const GbIntern *self, const void *record)
{
  return probe (self, record, hash_record (self, record))->index;
}
