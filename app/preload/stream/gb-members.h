/* gb-members.h: this process's entry in the launcher's table of processes, and its children's. */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

/* Becomes process @number, filling in gb_link.  Returns the parent's pid as the launcher sees it.
 */
uint32_t gb_members_join (uint32_t number);

/* Tells the launcher of the child @pid before it has joined, lest its parent ends first. */
void gb_members_expect (uint32_t pid);

/* Calls @func with the number of each process that this one knows as @pid. */
void gb_members_find (uint32_t pid, void (*func) (uint32_t number));

#pragma GCC visibility pop
