#include "cli.h"

#include <stdint.h>

lw_status retrieve_cases(const char *model_path, const char *const *query_terms,
                         const cli_invocation *invocation, lw_error *error) {
    lw_model *model = NULL;
    lw_report *report = NULL;
    lw_status status = lw_model_load(model_path, &model, error);
    if (status == LW_OK)
        status = lw_retrieve(model, query_terms, invocation->options, &report, error);
    lw_model_free(model);
    return print_report(status, report, invocation->use_json, error);
}

static lw_status run_retrieve_command(const cli_invocation *invocation, lw_error *error) {
    return retrieve_cases(invocation->arguments[0], invocation->arguments + 1, invocation, error);
}

const cli_command command_retrieve = {
    .name = "retrieve",
    .usage = "MODEL NAME=VALUE...",
    .summary = "Find the cases of a case base nearest to a query",
    .help = "A query may leave attributes unspecified.\n\n"
            "Example:\n"
            "  linewise retrieve booms.lw capacity=1.6 mass=30000 duty=rock --top 5\n",
    .supports_json = true,
    .option_mask = LW_FOR_RETRIEVE,
    .min_argument_count = 1,
    .max_argument_count = SIZE_MAX,
    .run_command = run_retrieve_command,
};
