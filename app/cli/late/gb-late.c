/* gb-late.c: loads a large library when one of its functions is first called.  For x86-64.
 *
 * Drawing, archives and code pages take thirty libraries that most commands never use, and loading
 * those takes longer than reading a small trace.  So each of their functions that the engine calls
 * has a stand-in here, and the linker drops a library that nothing else refers to.  A stand-in
 * jumps through its record, which leads to late_entry at first and to the function from then on.
 */
#include "cli/gb-cli.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

typedef struct
{
  gpointer address;
  const char *name;
  const char *library;
} Function;

gpointer gb_late_bind (Function *function);
extern char late_entry[];

/* Threads may race here: each stores the same address. */
gpointer
gb_late_bind (Function *function)
{
  int saved_errno = errno;
  void *library = dlopen (function->library, RTLD_LAZY);
  void *address = library != NULL ? dlsym (library, function->name) : NULL;

  if (address == NULL)
    {
      gb_cli_note (_ ("A library cannot be loaded: %s"), dlerror ());
      gb_output_abandon_all ();
      _exit (GB_EXIT_UNUSABLE);
    }
  g_atomic_pointer_set (&function->address, address);
  errno = saved_errno;
  return address;
}

/* Takes the record in r11, and keeps every register that can hold an argument. */
__asm__(".pushsection .text\n"
        "late_entry:\n"
        "  .cfi_startproc\n"
        "  endbr64\n"
        "  .irp r, rax, rdi, rsi, rdx, rcx, r8, r9\n"
        "  push %\\r\n"
        "  .cfi_adjust_cfa_offset 8\n"
        "  .endr\n"
        "  sub $128, %rsp\n"
        "  .cfi_adjust_cfa_offset 128\n"
        "  .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "  movups %xmm\\n, 16 * \\n(%rsp)\n"
        "  .endr\n"
        "  mov %r11, %rdi\n"
        "  call gb_late_bind\n"
        "  mov %rax, %r11\n"
        "  .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "  movups 16 * \\n(%rsp), %xmm\\n\n"
        "  .endr\n"
        "  add $128, %rsp\n"
        "  .cfi_adjust_cfa_offset -128\n"
        "  .irp r, r9, r8, rcx, rdx, rsi, rdi, rax\n"
        "  pop %\\r\n"
        "  .cfi_adjust_cfa_offset -8\n"
        "  .endr\n"
        "  jmp *%r11\n"
        "  .cfi_endproc\n"
        ".popsection");

/* Hidden, so that the libraries' calls to each other do not come here. */
#define LATE(name, library)                                                                        \
  __attribute__ ((used)) static Function late_##name = { late_entry, #name, library };             \
  __asm__(".pushsection .text\n"                                                                   \
          ".globl " #name "; .hidden " #name "; .type " #name ", @function\n" #name ":\n"          \
          "  endbr64\n"                                                                            \
          "  lea late_" #name "(%rip), %r11\n"                                                     \
          "  jmp *(%r11)\n"                                                                        \
          ".popsection");
#include "cli/late-functions.h"
