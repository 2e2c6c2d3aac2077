/* The output of --help. */
#include "cli.h"

#include <popt.h>
#include <string.h>

enum { DESCRIPTION_COLUMN = 24, MAX_LINE_WIDTH = 79 };

void print_overview(const cli_command *const *commands, FILE *stream) {
    fputs("linewise: machine learning for the factory floor\n\nUsage: linewise COMMAND ...\n\n",
          stream);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nStart with `linewise demo`. `linewise COMMAND --help` shows a command's options\nand "
          "an example.\n",
          stream);
}

/* Prints word-wrapped `text` from DESCRIPTION_COLUMN. The cursor is at `column`. */
static void print_description(int column, const char *text) {
    if (column >= DESCRIPTION_COLUMN) {
        putchar('\n');
        column = 0;
    }
    for (; *text; text += strspn(text, " ")) {
        int word_length = (int)strcspn(text, " ");
        if (column + 1 + word_length > MAX_LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        int padding = column < DESCRIPTION_COLUMN ? DESCRIPTION_COLUMN - column : 1;
        column += printf("%*s%.*s", padding, "", word_length, text);
        text += word_length;
    }
    putchar('\n');
}

static void print_job_methods(const char *job) {
    char names[512] = "";
    for (size_t i = 0; lw_method_at(job, i); i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "",
                 lw_method_at(job, i));
    print_description(printf("  %s", job), names);
}

void print_command_help(const cli_command *command, const struct poptOption *option_table) {
    printf("Usage: linewise %s %s\n\n%s.\n%s\nOptions:\n", command->name, command->usage,
           command->summary, command->help);
    for (const struct poptOption *option = option_table; option->longName; option++) {
        int column = option->shortName ? printf("  -%c,", option->shortName) : printf(" ");
        column +=
            printf(" --%s %s", option->longName, option->argDescrip ? option->argDescrip : "");
        print_description(column, option->descrip);
    }
    if (!(command->option_mask & LW_FOR_TRAIN))
        return;
    puts("\nMethods:");
    for (size_t i = 0; lw_job_at(i); i++)
        print_job_methods(lw_job_at(i));
}
