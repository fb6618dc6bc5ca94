#include <exampled/exampled.h>

const char *exd_version(void) {
    return EXD_VERSION_TEXT;
}
