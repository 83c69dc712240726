/* gb-buffers.c: a buffer is taken and given back by changing its state in the extent's head. */
#include "preload/stream/gb-buffers.h"

#include "preload/base/gb-system.h"
#include "preload/stream/gb-link.h"

#define BUFFERS_A_RING 8

static uint64_t filled[GB_MAX_EXTENTS]; /* a bit for each buffer that this process has filled */

/* Takes the first that is free, so that few pages are ever touched. */
static bool
try_to_take (GbHeldBuffer *self)
{
  uint32_t n_extents = GB_LEAST (gb_load (&gb_link.control->n_extents), GB_MAX_EXTENTS);

  for (uint32_t extent = 0; extent < n_extents; extent++)
    {
      GbExtentHead *head = gb_link_get_extent (extent);

      if (head == NULL)
        return false;
      for (uint32_t i = 1; i < GB_EXTENT_BUFFERS; i++)
        if (gb_load (&head->states[i]) == 0
            && gb_swap_if (&head->states[i], 0, gb_link.number << 1))
          {
            *self = (GbHeldBuffer){ gb_extent_get_buffer (head, i), extent, i };
            return true;
          }
    }
  return false;
}

bool
gb_buffer_take (GbHeldBuffer *self, uint64_t mask)
{
  while (gb_link_check ())
    {
      uint32_t freed = gb_load (&gb_link.control->freed);

      if (try_to_take (self))
        return true;
      gb_link_ring ();
      gb_restore_signals (mask);
      gb_link_wait (&gb_link.control->freed, freed);
      gb_block_signals ();
    }
  return false;
}

static void
give_up (GbHeldBuffer *self, uint32_t state)
{
  self->header = NULL;
  gb_store (&gb_link_peek_extent (self->extent)->states[self->index], state);
}

void
gb_buffer_hand_in (GbHeldBuffer *self)
{
  uint64_t bit = (uint64_t) 1 << self->index;

  if (!(__atomic_fetch_or (&filled[self->extent], bit, __ATOMIC_RELAXED) & bit))
    gb_link_count_own_resident (GB_BUFFER_SIZE);
  give_up (self, gb_link.number << 1 | GB_BUFFER_FULL);
  if (gb_add (&gb_link.control->n_filled, 1) % BUFFERS_A_RING == 0)
    gb_link_ring ();
}

void
gb_buffers_reset (void)
{
  for (uint32_t i = 0; i < GB_MAX_EXTENTS && gb_link_peek_extent (i) != NULL; i++)
    if (filled[i] != 0)
      filled[i] = 0;
}

GbPetition *
gb_petition_open (GbHeldBuffer *held, GbPetitionKind kind, const char *text)
{
  uint64_t mask = gb_block_signals ();
  GbPetition *self = gb_buffer_take (held, mask) ? (GbPetition *) held->header : NULL;
  size_t length = strnlen (text, sizeof self->text - 1);

  gb_restore_signals (mask);
  if (self == NULL)
    return NULL;
  memset (self, 0, offsetof (GbPetition, text));
  self->header.process = gb_link.number;
  self->header.pid = gb_link.pid;
  self->kind = kind;
  *(char *) mempcpy (self->text, text, length) = '\0';
  return self;
}

bool
gb_petition_send (GbHeldBuffer *held)
{
  GbPetition *self = (GbPetition *) held->header;

  __atomic_fetch_or (&gb_link_peek_extent (held->extent)->asking, (uint64_t) 1 << held->index,
                     __ATOMIC_SEQ_CST);
  gb_link_ring ();
  while (gb_load (&self->answered) == 0)
    if (!gb_link_wait (&self->answered, 0))
      return false;
  return true;
}

void
gb_petition_close (GbHeldBuffer *held)
{
  if (held->header != NULL)
    give_up (held, 0);
}
