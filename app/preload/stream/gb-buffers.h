/* gb-buffers.h: takes buffers from the shared file, to log into or to ask the launcher with. */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

typedef struct
{
  GbBufferHeader *header; /* NULL if no buffer is held */
  uint32_t extent;
  uint32_t index;
} GbHeldBuffer;

/* Waits for one, with the signal mask @mask meanwhile.  Call it with signals blocked.  False if the
 * recording has ended. */
bool gb_buffer_take (GbHeldBuffer *self, uint64_t mask);
void gb_buffer_hand_in (GbHeldBuffer *self);

/* For a new child: no buffer is in its resident set. */
void gb_buffers_reset (void);

/* A petition to fill in, or NULL.  Then send it, read the answer, and close it. */
GbPetition *gb_petition_open (GbHeldBuffer *held, GbPetitionKind kind, const char *text);

/* Waits for the answer.  False if the recording ended first. */
bool gb_petition_send (GbHeldBuffer *held);
void gb_petition_close (GbHeldBuffer *held);

#pragma GCC visibility pop
