#include "training/targets/target_type.h"

#include "training/targets/one_class.h"

const lw_target_type *lw_get_target_type(const lw_job *job, const lw_schema *schema) {
    return schema->is_one_class ? &lw_one_class_target : job->target_type;
}
