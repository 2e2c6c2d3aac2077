#include "base/context.h"

#include "base/parallel.h"

size_t lw_get_thread_count(const lw_context *context) {
    return context && context->thread_count ? context->thread_count : lw_get_default_thread_count();
}

lw_random lw_create_random(const lw_context *context, uint64_t stream) {
    return lw_random_create_stream(context && context->has_seed ? context->seed : 1, stream);
}

lw_status lw_report_progress(const lw_context *context, const char *stage,
                             double completed_fraction, const char *detail, lw_error *error) {
    if (context && context->progress_callback &&
        !context->progress_callback(context->user_data, stage, completed_fraction, detail))
        return lw_fail(error, LW_CANCELLED, "%s was cancelled by the progress callback", stage);
    return LW_OK;
}

void lw_log_note(const lw_context *context, const char *format, ...) {
    if (!context || !context->note_callback)
        return;
    lw_error note;
    va_list arguments;
    va_start(arguments, format);
    lw_error_set_message_va_list(&note, format, arguments);
    va_end(arguments);
    context->note_callback(context->user_data, note.message);
}
