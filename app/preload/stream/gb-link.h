/* gb-link.h: this process's link to the launcher: the shared file, and who the process is. */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

typedef struct
{
  GbControl *control; /* NULL if nothing is being recorded */
  bool is_open;       /* or else `control` is all zeros */
  uint32_t flags;     /* GbCaptureFlags */
  uint32_t number;
  uint32_t pid;       /* as the launcher sees it */
  uint32_t inner_pid; /* as this process does */
  uint32_t pid_namespace;
  GbMember *member; /* or NULL */
  GbInvitation invitation;
  char path[4096];
} GbLink;

extern GbLink gb_link;

/* Maps the control block that the environment names.  False if it is not there, or is another's. */
bool gb_link_open (void);

/* The same for the open file @fd, for a process that is attached to. */
bool gb_link_adopt (int fd, const GbInvitation *invitation, const char *path);

/* Lets go of the file.  A thread that is still writing there finds plain memory in its place. */
void gb_link_close (void);

/* What was put in that place last: a range, or NULL past the last. */
void *gb_link_list_retired (size_t index, size_t *size);

/* 0 if a program that this process runs could open the shared file too; or else a negative errno.
 */
long gb_link_test_access (void);

/* Writes the invitation for a new program, as the value of its variable: 17 bytes for each number,
 * and a NUL.  @lent is a descriptor of the file that the program inherits, or -1. */
void gb_link_write_invitation (char *text, int lent);

/* NULL on failure, which ends the recording.  @index is below the control block's n_extents. */
GbExtentHead *gb_link_get_extent (uint32_t index);

/* The same, but NULL if it is not mapped yet. */
GbExtentHead *gb_link_peek_extent (uint32_t index);

/* Maps all extents that may ever be, because mapping is about to be forbidden. */
void gb_link_map_ahead (void);
void *gb_link_get_window (size_t *size);

void gb_link_ring (void);

/* Both are false if the recording has ended.  The second waits a little for *@word to change. */
bool gb_link_check (void);
bool gb_link_wait (uint32_t *word, uint32_t value);

void gb_link_count_own_resident (size_t bytes);

#pragma GCC visibility pop
