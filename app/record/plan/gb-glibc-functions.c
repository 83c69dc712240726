/* gb-glibc-functions.c: glibc makes its own calls to its wrappers, so hooking those sees them all.
 * The loader has wrappers of its own, with no names. */
#include "record/plan/gb-glibc-functions.h"

#include "record/plan/gb-instructions.h"

#include <sys/syscall.h>

#define WRAPPER(name) #name, GB_ROLE_SYSTEM_CALL, SYS_##name

static const struct
{
  const char *name;
  GbHookRole role;
  guint32 number;
} functions[] = {
  { WRAPPER (mmap) },
  { WRAPPER (munmap) },
  { WRAPPER (mprotect) },
  { WRAPPER (pkey_mprotect) },
  { WRAPPER (mremap) },
  { WRAPPER (madvise) },
  { WRAPPER (brk) },
  { WRAPPER (shmat) },
  { WRAPPER (shmdt) },
  { WRAPPER (execve) },
  { WRAPPER (execveat) },
  { WRAPPER (wait4) },
  { WRAPPER (waitid) },
  { WRAPPER (prctl) },
  { "_exit", GB_ROLE_SYSTEM_CALL, SYS_exit_group },
  { "sigaction", GB_ROLE_SYSTEM_CALL, SYS_rt_sigaction },
  { "exit", GB_ROLE_EXIT },
  { "syscall", GB_ROLE_ANY_SYSTEM_CALL },
  { "fexecve", GB_ROLE_FEXECVE },
  { "_Fork", GB_ROLE_FORK },
  { "pthread_setname_np", GB_ROLE_NAME_THREAD },
  { "dlclose", GB_ROLE_DLCLOSE },
  { "clock_gettime", GB_ROLE_CLOCK },
  { "__libc_start_main", GB_ROLE_START_MAIN },
};

static void
add (GbTargetSearch *search, const GbFunctionSymbol *symbol, GbHookRole role, guint32 number)
{
  if (symbol != NULL)
    g_array_append_vals (search->targets,
                         &(GbHookTarget){ *symbol, { .role = role, .number = number } }, 1);
}

static gboolean
exports (GbPlanFile *file, const char *name)
{
  const GbFunctionSymbol *symbol = gb_plan_file_find_function (file, name);

  return symbol != NULL && symbol->is_exported;
}

gboolean
gb_glibc_functions_find (GbTargetSearch *search, gboolean with_libunwind)
{
  if (!exports (search->file, "gnu_get_libc_version")
      || !exports (search->file, "__libc_early_init"))
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (functions); i++)
    if (with_libunwind || functions[i].role != GB_ROLE_START_MAIN)
      add (search, gb_plan_file_find_function (search->file, functions[i].name), functions[i].role,
           functions[i].number);
  return TRUE;
}

/* Each is `mov $number, %eax; syscall`, and then the usual test of the result. */
static void
add_system_calls (GbTargetSearch *search, guint8 number, guint64 elsewhere)
{
  const guint8 pattern[] = { 0xb8, number, 0, 0, 0, 0x0f, 0x05, 0x48, 0x3d };
  const GArray *ranges = gb_plan_file_get_code (search->file);
  guint n_before = search->targets->len;

  for (guint i = 0; i < ranges->len && gb_plan_file_can_be_patched (search->file); i++)
    {
      const GbCodeRange *range = &g_array_index (ranges, GbCodeRange, i);
      const guint8 *at = range->bytes, *end = at + range->size;

      for (; (at = memmem (at, end - at, pattern, sizeof pattern)) != NULL; at++)
        add (search, &(GbFunctionSymbol){ "", range->address + (at - range->bytes) },
             GB_ROLE_LOADER_CALL, number);
    }
  /* A site that cannot be patched has the library tell what is missing. */
  if (search->targets->len == n_before)
    add (search, &(GbFunctionSymbol){ "", elsewhere, .is_indirect = TRUE }, GB_ROLE_LOADER_CALL,
         number);
}

static void
add_telling (guint64 next, guint64 target, gboolean is_call, gpointer data)
{
  GbTargetSearch *search = data;
  GbInstruction it;

  if (gb_instruction_decode (search->file, next - GB_JUMP_SIZE, &it) && it.target == target)
    add (search, &(GbFunctionSymbol){ "", it.address, GB_JUMP_SIZE }, GB_ROLE_LOADER_TELLS, 0);
}

gboolean
gb_loader_functions_find (GbTargetSearch *search)
{
  static const guint8 numbers[] = { SYS_mmap, SYS_munmap, SYS_mprotect };
  const GbFunctionSymbol *news = gb_plan_file_find_function (search->file, "_dl_debug_state");

  if (news == NULL || !news->is_exported || !exports (search->file, "_dl_allocate_tls"))
    return FALSE;
  add (search, news, GB_ROLE_LOADER_NEWS, 0);
  if (gb_plan_file_can_be_patched (search->file))
    gb_instructions_find_far_branches (search->file, news->address, news->address + 1, add_telling,
                                       search);
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    add_system_calls (search, numbers[i], news->address - 1 - i);
  return TRUE;
}
