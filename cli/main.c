/* The exampled program, which reads only local files. */
#include "cli/commands.h"

int main(int argc, char **argv) {
    return exd_commands_run(NULL, argc > 0 ? (size_t)argc - 1 : 0, argv + 1);
}
