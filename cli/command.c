#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/fs/path.h"

/* Past the last flag, the name is NULL. */
static exd_flag flag_at(const exd_command *command, size_t index) {
    for (const exd_flag *flag = command->flags; flag && flag->name; flag++, index--) {
        if (index == 0) return *flag;
    }
    return command->more_flags ? command->more_flags(index) : (exd_flag){0};
}

static void print_help(const exd_command *command) {
    printf("Usage: exampled %s [FLAGS]%s%s\n\n%s.\n\nFlags:\n", command->name,
           command->operands ? " " : "", command->operands ? command->operands : "",
           command->summary);
    exd_flag flag;
    for (size_t i = 0; (flag = flag_at(command, i)).name; i++) {
        printf("  %s%s%s\n      %s", exd_flag_spelling(flag.name).text, flag.value ? " " : "",
               flag.value ? flag.value : "", flag.help);
        if (flag.default_text) printf(" (default: %s)", flag.default_text);
        putchar('\n');
    }
    if (command->details) printf("\n%s\n", command->details);
}

static exd_error *find_flag(const exd_command *command, exd_span typed, exd_flag *flag) {
    exd_nearest nearest = {.wanted = typed};
    exd_short_text suggestion = {""};
    for (size_t i = 0; (*flag = flag_at(command, i)).name; i++) {
        exd_short_text spelling = exd_flag_spelling(flag->name);
        if (exd_span_is(typed, spelling.text)) return NULL;
        exd_nearest before = nearest;
        exd_nearest_offer(&nearest, exd_span_of(spelling.text));
        if (nearest.best.data && (!before.best.data || nearest.distance < before.distance)) {
            suggestion = spelling;
        }
    }
    if (suggestion.text[0]) {
        return exd_error_new(EXD_INVALID_REQUEST, "unknown flag %s; did you mean %s?",
                             exd_quote(typed).text, suggestion.text);
    }
    return exd_error_new(EXD_INVALID_REQUEST, "unknown flag %s; see \"exampled %s --help\"",
                         exd_quote(typed).text, command->name);
}

/* Reads "--name", "--name=value" or "--name value", leaving `*at` on the last word used. */
static exd_error *read_flag(exd_arguments *arguments, size_t count, char *const *words,
                            size_t *at) {
    const char *word = words[*at];
    size_t length = strcspn(word, "=");
    exd_flag flag;
    exd_error *error =
        find_flag(arguments->command, (exd_span){(const uint8_t *)word, length}, &flag);
    if (error) return error;

    const char *value = word[length] ? word + length + 1 : NULL;
    if (value && !flag.value) {
        return exd_error_new(EXD_INVALID_REQUEST, "%.*s takes no value", (int)length, word);
    }
    if (!value && flag.value) {
        if (*at + 1 == count) {
            return exd_error_new(EXD_INVALID_REQUEST, "%s needs a value: %s", word, flag.value);
        }
        value = words[++*at];
    }
    arguments->flags[arguments->flag_count++] =
        (exd_given_flag){.name = flag.name, .value = value ? value : ""};
    return NULL;
}

static exd_error *read_arguments(exd_arguments *arguments, size_t count, char *const *words) {
    bool flags_ended = false;
    for (size_t at = 0; at < count; at++) {
        const char *word = words[at];
        if (flags_ended || word[0] != '-' || word[1] == '\0') {
            arguments->operands[arguments->operand_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            flags_ended = true;
        } else {
            exd_error *error = read_flag(arguments, count, words, &at);
            if (error) return error;
        }
    }
    return NULL;
}

static exd_error *check_operands(const exd_arguments *arguments) {
    const exd_command *command = arguments->command;
    if (command->operands && arguments->operand_count == 0) {
        return exd_error_new(EXD_INVALID_REQUEST, "%s needs %s; see \"exampled %s --help\"",
                             command->name, command->operands, command->name);
    }
    if (!command->operands && arguments->operand_count > 0) {
        return exd_error_new(
            EXD_INVALID_REQUEST, "%s takes only flags, but found %s; see \"exampled %s --help\"",
            command->name, exd_quote(exd_span_of(arguments->operands[0])).text, command->name);
    }
    return NULL;
}

static bool asks_for_help(size_t count, char *const *words) {
    for (size_t i = 0; i < count && strcmp(words[i], "--") != 0; i++) {
        if (strcmp(words[i], "--help") == 0 || strcmp(words[i], "-h") == 0) return true;
    }
    return false;
}

int exd_command_run(const exd_command *command, const exd_io_context *io, size_t count,
                    char *const *words) {
    if (asks_for_help(count, words)) {
        print_help(command);
        return EXD_EXIT_DONE;
    }
    exd_arguments arguments = {.command = command,
                               .io = io,
                               .flags = calloc(count + 1, sizeof *arguments.flags),
                               .operands = calloc(count + 1, sizeof *arguments.operands)};
    exd_error *error = arguments.flags && arguments.operands
                           ? read_arguments(&arguments, count, words)
                           : exd_error_out_of_memory();
    if (!error) error = check_operands(&arguments);
    int status = error ? exd_report(error) : command->run(&arguments);
    free(arguments.flags);
    free(arguments.operands);
    return status;
}

const char *exd_flag_value(const exd_arguments *arguments, const char *name) {
    for (size_t i = arguments->flag_count; i-- > 0;) {
        if (strcmp(arguments->flags[i].name, name) == 0) return arguments->flags[i].value;
    }
    return NULL;
}

exd_error *exd_flag_values(const exd_arguments *arguments, const char *name, const char ***values,
                           size_t *count) {
    *count = 0;
    *values = calloc(arguments->flag_count + 1, sizeof **values);
    if (!*values) return exd_error_out_of_memory();
    for (size_t i = 0; i < arguments->flag_count; i++) {
        if (strcmp(arguments->flags[i].name, name) == 0)
            (*values)[(*count)++] = arguments->flags[i].value;
    }
    return NULL;
}

exd_error *exd_flag_number(const exd_arguments *arguments, const char *name, size_t least,
                           size_t *number) {
    const char *value = exd_flag_value(arguments, name);
    if (!value) return NULL;
    *number = exd_whole_number(exd_span_of(value));
    if (*number >= least && *number <= INT64_MAX) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST, "%s is %s, but must be a whole number %s",
                         exd_flag_spelling(name).text, exd_quote(exd_span_of(value)).text,
                         least > 0 ? "above 0 and below 2^63" : "from 0 to 2^63 - 1");
}

int exd_report(exd_error *error) {
    if (!error) return EXD_EXIT_DONE;
    error = exd_error_in_file(error);
    bool is_usage = error->code == EXD_INVALID_REQUEST || error->code == EXD_INVALID_SPEC;
    fprintf(stderr, "exampled: %s\n", error->message);
    exd_error_free(error);
    return is_usage ? EXD_EXIT_USAGE : EXD_EXIT_FAILED;
}
