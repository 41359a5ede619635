// Lets a program that is linked against a new glibc start on 2.17.

extern "C" {

using Main = int (*)(int, char**, char**);
using Initialiser = void (*)(int, char**, char**);

extern Initialiser init_array_start[] __asm__("__init_array_start");
extern Initialiser init_array_end[] __asm__("__init_array_end");

int old_start_main(Main, int, char**, Initialiser, void (*)(), void (*)(), void*);
__asm__(".symver old_start_main,__libc_start_main@" FIRST_GLIBC);

/// Before 2.34, glibc left running the constructors to the program.
static void run_constructors(int count, char** arguments, char** environment) {
    for (const Initialiser* next = init_array_start; next != init_array_end; ++next) {
        (*next)(count, arguments, environment);
    }
}

int start_main(Main, int, char**, Initialiser, void (*)(), void (*)(),
               void*) __asm__("__wrap___libc_start_main");

int start_main(Main program, int count, char** arguments, Initialiser /*init*/, void (*fini)(),
               void (*loader_fini)(), void* stack_end) {
    return old_start_main(program, count, arguments, run_constructors, fini, loader_fini, stack_end);
}
}
