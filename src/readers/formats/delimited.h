/* Delimited text: CSV, TSV and similar formats. */
#pragma once

#include "readers/reader.h"

/* A format that converts its content to delimited text may delegate to this reader. */
extern const lw_reader lw_delimited_reader;
