/* Feeds libFuzzer's inputs to one reader, or to the model loader. Each input is first wrapped so
 * that it passes the format's outer checks: as the parts of a zip archive, or with a valid
 * checksum. */
#include "base/memory.h"
#include "base/text.h"
#include "linewise.h"
#include "store/content.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>
#include <zip.h>

#ifndef TARGET
#define TARGET "delimited"
#endif

static bool is_target(const char *target) {
    return strcmp(TARGET, target) == 0;
}

/* The input is the workbook's parts, separated by NULs. */
static void write_workbook(const char *path, const char *cursor, const char *end) {
    static const char *const parts[] = {"xl/workbook.xml", "xl/_rels/workbook.xml.rels",
                                        "xl/styles.xml",   "xl/sharedStrings.xml",
                                        "xl/s0.xml",       "xl/s1.xml"};
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    for (size_t i = 0; i < LW_COUNT(parts) && cursor < end; i++) {
        size_t length = strnlen(cursor, (size_t)(end - cursor));
        zip_int64_t part =
            zip_file_add(archive, parts[i], zip_source_buffer(archive, cursor, length, 0), 0);
        zip_set_file_compression(archive, (zip_uint64_t)part, ZIP_CM_STORE, 0);
        cursor += length + 1;
    }
    zip_close(archive);
}

static void write_input_file(const char *path, const char *bytes, size_t size) {
    enum { CHECKSUM_OFFSET = 57, PAYLOAD_OFFSET = CHECKSUM_OFFSET + 16 };
    FILE *file = fopen(path, "wb");
    fputs(is_target("json") ? "[{" : is_target("ts") ? "@classLabel true\n@data\n" : "", file);
    fwrite(bytes, 1, size, file);
    if (is_target("model") && size > PAYLOAD_OFFSET && fseek(file, CHECKSUM_OFFSET, SEEK_SET) == 0)
        fprintf(file, "%016llx",
                (unsigned long long)XXH3_64bits(bytes + PAYLOAD_OFFSET, size - PAYLOAD_OFFSET));
    fclose(file);
}

static void exercise_model(const char *path) {
    static const double samples[4096] = {1, 2, 3};
    lw_model *model = NULL;
    lw_workspace *workspace = NULL;
    lw_report *report = NULL;
    if (lw_model_load(path, &model, NULL) != LW_OK)
        return;
    lw_model_describe(model, &report, NULL);
    if (!lw_model_input_at(model, 100) && lw_workspace_new(model, &workspace, NULL) == LW_OK)
        for (size_t steps = 1; steps < 40; steps += 19)
            lw_predict(workspace, samples, steps, &(lw_answer){0}, NULL);
    lw_report_free(report);
    lw_workspace_free(workspace);
    lw_model_free(model);
}

static void inspect_data(const char *path, bool with_roles) {
    lw_options *options;
    lw_report *report;
    lw_options_new(&options, NULL);
    lw_options_set(options, "threads", "1", NULL);
    if (with_roles)
        lw_options_set(options, "target", "label", NULL);
    lw_inspect(path, options, &report, NULL);
    lw_report_free(report);
    lw_options_free(options);
}

/* Decodes the input as the content of a record in a station's store. */
static int decode_record(const char *bytes, size_t size) {
    LW_AUTO(lw_table_free) lw_table table = {0};
    bool has_few_rows = size > 2 && !(bytes[0] & bytes[1] &
                                      0x80); /* a three-byte row count could allocate gigabytes */
    if (has_few_rows && lw_table_add_file(&table, "input"))
        lw_content_unpack((lw_buffer){(char *)bytes, size}, "input", &table, NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (is_target("record"))
        return decode_record((const char *)data, size);
    char path[64];
    snprintf(path, sizeof path, "input-%d", (int)getpid());
    if (is_target("workbook"))
        write_workbook(path, (const char *)data, (const char *)data + size);
    else
        write_input_file(path, (const char *)data, size);
    if (is_target("model"))
        exercise_model(path);
    for (int with_roles = 0; !is_target("model") && with_roles < 2; with_roles++)
        inspect_data(path, with_roles);
    unlink(path);
    return 0;
}
