/* gb-named-allocators.h: a program's own allocators, as --allocator describes them. */
#pragma once

#include "record/plan/gb-target.h"

typedef struct GbNamedAllocators GbNamedAllocators;

/* Each of @descriptions, which may be NULL, is like "take(_,size)/give(_,address)".  A wrong one is
 * GB_ERROR_USAGE. */
GbNamedAllocators *gb_named_allocators_new (const char *const *descriptions, GError **error);
void gb_named_allocators_free (GbNamedAllocators *self);

/* Adds their functions that are in the file, and remarks on those that cannot be hooked. */
void gb_named_allocators_find (GbNamedAllocators *self, GbTargetSearch *search);

/* The names of the functions that no file has had so far. */
GStrv gb_named_allocators_dup_missing (GbNamedAllocators *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbNamedAllocators, gb_named_allocators_free)
