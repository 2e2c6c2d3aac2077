#include "model/training_metadata.h"

#include <stdlib.h>

lw_status lw_training_metadata_init(lw_training_metadata *metadata, lw_error *error) {
    LW_TRY(lw_options_new(&metadata->options, error));
    metadata->report = json_pack("{ss}", "linewise", lw_version());
    return metadata->report ? LW_OK : lw_fail_out_of_memory(error);
}

void lw_training_metadata_free(lw_training_metadata *metadata) {
    free(metadata->method);
    lw_options_free(metadata->options);
    free(metadata->prototypes.values);
    free(metadata->fingerprints);
    json_decref(metadata->report);
    *metadata = (lw_training_metadata){0};
}
