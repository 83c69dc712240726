/* gb-memo-private.h: the latest few answers to one kind of question.
 *
 * Answers are atomic reference-counted boxes that never change.  Threads may share a memo.
 */
#pragma once

#include <glib.h>

typedef struct GbMemo GbMemo;

/* Keeps @size answers, and lets go of one with @release. */
GbMemo *gb_memo_new (guint size, GDestroyNotify release);
void gb_memo_free (GbMemo *self);

/* A new reference, or NULL. */
gpointer gb_memo_find (GbMemo *self, const char *question);

/* Takes a reference of its own, in place of the answer that was used longest ago. */
void gb_memo_keep (GbMemo *self, const char *question, gpointer answer);
